//! Character sets by their IANA names.
//!
//! `encoding_rs` follows the web, which reads several of those names as larger sets, fills unused
//! bytes with control characters and never writes UTF-16. So only its tables are used here.

use std::collections::HashMap;

use encoding_rs as web;
use encoding_rs::Encoding;

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Utf16 {
        is_big_endian: bool,
        has_mark: bool,
    },
    /// ASCII, and a character or none for each byte from 0x80.
    SingleByte(UpperHalf),
    MultiByte(&'static Encoding),
}

#[derive(Clone, Copy)]
pub(super) enum UpperHalf {
    Empty,
    /// Control characters up to 0x9F, and then those of the encoding.
    Latin(&'static Encoding),
    /// Those of the encoding that are not control characters.
    Printable(&'static Encoding),
    Listed(&'static str),
}

const IBM437: &str = "\
    ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const IBM850: &str = "\
    ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
    └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";

const fn latin(encoding: &'static Encoding) -> Charset {
    Charset::SingleByte(UpperHalf::Latin(encoding))
}

const fn printable(encoding: &'static Encoding) -> Charset {
    Charset::SingleByte(UpperHalf::Printable(encoding))
}

/// Each character set after its names, which spaces separate.
#[rustfmt::skip]
static NAMES: &[(&str, Charset)] = &[
    ("UTF-8 csUTF8", Charset::MultiByte(web::UTF_8)),
    ("UTF-16 csUTF16", Charset::Utf16 { is_big_endian: true, has_mark: true }),
    ("UTF-16BE csUTF16BE", Charset::Utf16 { is_big_endian: true, has_mark: false }),
    ("UTF-16LE csUTF16LE", Charset::Utf16 { is_big_endian: false, has_mark: false }),
    ("US-ASCII us csASCII ANSI_X3.4-1968 ANSI_X3.4-1986 ISO646-US ISO_646.irv:1991 iso-ir-6 IBM367 cp367",
        Charset::SingleByte(UpperHalf::Empty)),
    ("ISO-8859-1 ISO_8859-1 ISO_8859-1:1987 latin1 l1 csISOLatin1 iso-ir-100 IBM819 CP819",
        latin(web::WINDOWS_1252)),
    ("ISO-8859-2 ISO_8859-2 ISO_8859-2:1987 latin2 l2 csISOLatin2 iso-ir-101", printable(web::ISO_8859_2)),
    ("ISO-8859-3 ISO_8859-3 ISO_8859-3:1988 latin3 l3 csISOLatin3 iso-ir-109", printable(web::ISO_8859_3)),
    ("ISO-8859-4 ISO_8859-4 ISO_8859-4:1988 latin4 l4 csISOLatin4 iso-ir-110", printable(web::ISO_8859_4)),
    ("ISO-8859-5 ISO_8859-5 ISO_8859-5:1988 cyrillic csISOLatinCyrillic iso-ir-144",
        printable(web::ISO_8859_5)),
    ("ISO-8859-6 ISO_8859-6 ISO_8859-6:1987 arabic csISOLatinArabic iso-ir-127 ECMA-114 ASMO-708 \
        ISO-8859-6-E ISO-8859-6-I", printable(web::ISO_8859_6)),
    ("ISO-8859-7 ISO_8859-7 ISO_8859-7:1987 greek greek8 csISOLatinGreek iso-ir-126 ECMA-118 ELOT_928",
        printable(web::ISO_8859_7)),
    ("ISO-8859-8 ISO_8859-8 ISO_8859-8:1988 hebrew csISOLatinHebrew iso-ir-138 ISO-8859-8-E ISO-8859-8-I",
        printable(web::ISO_8859_8)),
    ("ISO-8859-9 ISO_8859-9 ISO_8859-9:1989 latin5 l5 csISOLatin5 iso-ir-148", latin(web::WINDOWS_1254)),
    ("ISO-8859-10 ISO_8859-10:1992 latin6 l6 csISOLatin6 iso-ir-157", printable(web::ISO_8859_10)),
    ("ISO-8859-13 csISO885913", printable(web::ISO_8859_13)),
    ("ISO-8859-14 ISO_8859-14 ISO_8859-14:1998 latin8 l8 iso-celtic csISO885914 iso-ir-199",
        printable(web::ISO_8859_14)),
    ("ISO-8859-15 ISO_8859-15 Latin-9 csISO885915", printable(web::ISO_8859_15)),
    ("ISO-8859-16 ISO_8859-16 ISO_8859-16:2001 latin10 l10 csISO885916 iso-ir-226",
        printable(web::ISO_8859_16)),
    ("windows-874 cswindows874", printable(web::WINDOWS_874)),
    ("windows-1250 cswindows1250", printable(web::WINDOWS_1250)),
    ("windows-1251 cswindows1251", printable(web::WINDOWS_1251)),
    ("windows-1252 cswindows1252", printable(web::WINDOWS_1252)),
    ("windows-1253 cswindows1253", printable(web::WINDOWS_1253)),
    ("windows-1254 cswindows1254", printable(web::WINDOWS_1254)),
    ("windows-1255 cswindows1255", printable(web::WINDOWS_1255)),
    ("windows-1256 cswindows1256", printable(web::WINDOWS_1256)),
    ("windows-1257 cswindows1257", printable(web::WINDOWS_1257)),
    ("windows-1258 cswindows1258", printable(web::WINDOWS_1258)),
    ("KOI8-R csKOI8R", printable(web::KOI8_R)),
    ("KOI8-U csKOI8U", printable(web::KOI8_U)),
    ("macintosh mac csMacintosh", printable(web::MACINTOSH)),
    ("IBM437 cp437 437 csPC8CodePage437", Charset::SingleByte(UpperHalf::Listed(IBM437))),
    ("IBM850 cp850 850 csPC850Multilingual", Charset::SingleByte(UpperHalf::Listed(IBM850))),
    ("IBM866 cp866 866 csIBM866", printable(web::IBM866)),
    ("Shift_JIS MS_Kanji csShiftJIS", Charset::MultiByte(web::SHIFT_JIS)),
    ("EUC-JP csEUCPkdFmtJapanese", Charset::MultiByte(web::EUC_JP)),
    ("ISO-2022-JP csISO2022JP", Charset::MultiByte(web::ISO_2022_JP)),
    ("EUC-KR csEUCKR", Charset::MultiByte(web::EUC_KR)),
    ("GBK CP936 MS936 windows-936 csGBK", Charset::MultiByte(web::GBK)),
    ("GB18030 csGB18030", Charset::MultiByte(web::GB18030)),
    ("Big5 csBig5", Charset::MultiByte(web::BIG5)),
];

impl Charset {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim();
        let has_name = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
        NAMES.iter().find(|(names, _)| has_name(names)).map(|(_, charset)| *charset)
    }

    /// `None` if the set lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf16 { is_big_endian, has_mark } => {
                let units = has_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                let write = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                Some(units.flat_map(write).collect())
            }
            Self::SingleByte(_) if text.is_ascii() => Some(text.into()),
            Self::SingleByte(upper) => {
                let bytes: HashMap<_, _> =
                    upper.characters().into_iter().zip(0x80..=0xff).collect();
                let encode = |c: char| match c.is_ascii() {
                    true => Some(c as u8),
                    false => bytes.get(&Some(c)).copied(),
                };
                text.chars().map(encode).collect()
            }
            Self::MultiByte(encoding) => {
                // The web puts a similar character, or a reference, in the place of a missing one.
                let (bytes, ..) = encoding.encode(text);
                let is_exact = encoding.decode_without_bom_handling(&bytes).0 == text;
                is_exact.then(|| bytes.into())
            }
        }
    }

    /// `None` if the bytes are not valid, or hold U+FFFD, which stands for some that were not.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let text = match self {
            Self::Utf16 { is_big_endian, has_mark } => {
                let usual = if is_big_endian { web::UTF_16BE } else { web::UTF_16LE };
                let (encoding, bytes) = match bytes {
                    [0xff, 0xfe, rest @ ..] if has_mark => (web::UTF_16LE, rest),
                    [0xfe, 0xff, rest @ ..] if has_mark => (web::UTF_16BE, rest),
                    _ => (usual, bytes),
                };
                encoding.decode_without_bom_handling(bytes).0.into_owned()
            }
            Self::SingleByte(upper) => {
                let characters = upper.characters();
                let decode = |byte: &u8| match byte.checked_sub(0x80) {
                    None => Some(char::from(*byte)),
                    Some(index) => *characters.get(usize::from(index))?,
                };
                bytes.iter().map(decode).collect::<Option<_>>()?
            }
            Self::MultiByte(encoding) => encoding.decode_without_bom_handling(bytes).0.into_owned(),
        };
        Some(text).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER))
    }
}

impl UpperHalf {
    fn characters(self) -> Vec<Option<char>> {
        let decode_from = |first: u8, encoding: &'static Encoding| {
            let bytes: Vec<u8> = (first..=0xff).collect();
            let is_used = |c: &char| !c.is_control() && *c != char::REPLACEMENT_CHARACTER;
            let (text, _) = encoding.decode_without_bom_handling(&bytes);
            text.chars().map(|c| Some(c).filter(is_used)).collect::<Vec<_>>()
        };
        match self {
            Self::Empty => Vec::new(),
            Self::Latin(encoding) => {
                ('\u{80}'..'\u{a0}').map(Some).chain(decode_from(0xa0, encoding)).collect()
            }
            Self::Printable(encoding) => decode_from(0x80, encoding),
            Self::Listed(characters) => characters.chars().map(Some).collect(),
        }
    }
}
