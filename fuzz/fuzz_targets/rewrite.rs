#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| hil_eval_fuzz::modules::rewrite(text));
