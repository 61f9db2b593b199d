//! Declarations of the steps that run SQL, scripts or expressions.

pub mod calculation;
pub mod execute_sql;
pub mod java_api;
pub mod java_class;
pub mod java_imports;
pub mod javascript;
pub mod regex_eval;
pub mod requirements;
pub mod tokens;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    calculation::Formula::TYPE,
    calculation::Janino::TYPE,
    execute_sql::ExecuteRowSql::TYPE,
    execute_sql::ExecuteSql::TYPE,
    java_class::UserDefinedJavaClass::TYPE,
    javascript::JavaScript::TYPE,
    regex_eval::RegexEval::TYPE,
];
