#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    hil_eval_fuzz::document(bytes, hil_eval::Format::Hcl);
});
