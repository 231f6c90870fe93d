#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| hil_eval_fuzz::modules::with_state(text));
