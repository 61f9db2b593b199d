//! The declarations of step types, in one directory per family.
//!
//! A declaration is a struct with `#[derive(Step)]` (its fields are described in [`crate::settings`]), an
//! `impl StepLogic`, and a line in its directory's `STEPS`. The struct's doc comment is the step's help text.
//! [`common`] holds the settings that several families share.
//!
//! | `#[step(...)]` | Meaning |
//! |---|---|
//! | `id = "SortRows"` | Kettle's type id. Repeat it for other ids of the same step |
//! | `name`, `name_zh` | Kettle's English and Chinese names |
//! | `family = Transform` | A [`Family`]. It must match the directory |
//! | `icon = LuArrowDownAZ` | An icon of the `icondata_lu` crate |
//! | `input = None` | An [`InputMode`]. Default: `Required` |
//! | `error_hop` | It can send rejected rows to an error hop |
//! | `entry` | It is a job entry, listed in [`crate::entries`] |
//! | `new_xml = "<a>1</a>"` | Tags that Kettle needs in a new step, and that no setting writes |

pub mod common;
pub mod constant_parsing;
pub mod flow;
pub mod input;
pub mod joins;
pub mod lookup;
pub mod output;
pub mod scripting;
pub mod statistics;
pub mod transform;
pub mod utility;

mod callee;
mod check_context;
mod family;
mod logic;
mod step_type;

pub use callee::Callee;
pub(crate) use callee::split_path_segments;
pub(crate) use check_context::has_type_id;
pub use check_context::{CheckContext, InputSchema};
pub use family::Family;
pub(crate) use logic::MAX_FIELDS;
pub use logic::{FieldContext, KnownFields, ResolvedSchemas, SchemaRequest, StepLogic};
pub use step_type::{DeclaredStep, InputMode, StepType};

/// Everything that a declaration uses.
pub mod prelude {
    pub use samovar_derive::Step;

    pub use super::{DeclaredStep, FieldContext, KnownFields, SchemaRequest, StepLogic, StepType};
    pub use crate::settings::{
        Choice, Code, ColumnName, Condition, ConnectionName, EncodingName, FieldFormat, FieldSpec, FilePath,
        InputField, Mask, NewField, Password, SchemaName, Settings, SourceStep, StepName, TableName, TargetStep,
        Templated,
    };
    pub use crate::steps::CheckContext;
    pub use crate::value::{Field, Fields, Trim, ValueType};
    pub use crate::variables::Variables;
}

/// The children that every `<step>` has, whatever its type.
pub const COMMON_TAGS: [&str; 12] = [
    "name",
    "type",
    "description",
    "distribute",
    "custom_distribution",
    "copies",
    "partitioning",
    "target_step_partitioning",
    "attributes",
    "cluster_schema",
    "remotesteps",
    "GUI",
];

/// Every declared step type.
pub fn list_step_types() -> impl Iterator<Item = &'static StepType> {
    [
        input::STEPS,
        output::STEPS,
        transform::STEPS,
        flow::STEPS,
        lookup::STEPS,
        joins::STEPS,
        statistics::STEPS,
        scripting::STEPS,
        utility::STEPS,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// Finds the step type with `id`, case-insensitively, as Kettle's `PluginRegistry` does.
pub fn find_step_type(id: &str) -> Option<&'static StepType> {
    list_step_types().find(|step_type| step_type.ids.iter().any(|type_id| type_id.eq_ignore_ascii_case(id)))
}
