//! What a reader notes of a file beside its tree, so that its layout can be kept.

#[derive(Default)]
pub(crate) struct Written {
    pub has_bom: bool,
    #[cfg(feature = "yaml")]
    pub outline: super::yaml::Outline,
}
