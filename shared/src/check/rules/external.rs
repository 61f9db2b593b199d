//! The codes that a step's declaration, or the code that opens a file, reports instead of a rule.

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    Rule {
        code: "unreadable-file",
        explanation: "The file cannot be read, is not well-formed XML, or is not a transformation or a job. It is also \
            reported if the shared objects file cannot be read. No other rule is checked.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "bad-expression",
        explanation: "A formula or a Java expression has a syntax error.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "duplicate-field",
        explanation: "A list of a Select values step has the same field name twice, which Kettle rejects.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "ignored-setting",
        explanation: "A setting has no effect because of another setting, such as the parameters of a REST client \
            whose method is GET.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "checksum-differs",
        explanation: "Add a checksum is in compatibility mode, in which Kettle corrupts digests and Samovar does not. \
            Checksums that Kettle stored will differ.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "unencrypted-login",
        explanation: "A mail or FTPS step or entry authenticates without encryption, so its password is sent as plain text.",
        check: Check::ReportedElsewhere,
    },
    Rule {
        code: "invalid-schedule",
        explanation: "A schedule or an alert target in samovar.toml is invalid, names a missing file, or sets a \
            parameter that its file does not use.",
        check: Check::ReportedElsewhere,
    },
];
