//! Any text is split and parsed without a panic, and an error points into its statement.
#![no_main]

use nosqlsh::internal::syntax;

libfuzzer_sys::fuzz_target!(|script: &str| {
    for statement in syntax::statements(script) {
        let sql = &script[statement.start..statement.end];
        if let Some(span) = syntax::parse(sql).err().and_then(|error| error.span()) {
            assert!(sql.get(span.start..span.end).is_some(), "{span:?} is not in {sql:?}");
        }
    }
});
