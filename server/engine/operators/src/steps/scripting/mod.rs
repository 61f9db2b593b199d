//! Operators of the steps that run SQL, scripts or expressions.

mod calculation;
mod execute_sql;
mod java_class;
mod javascript;
mod regex_eval;
mod rows;
mod sink;
mod stateless;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::scripting as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::calculation::Formula>(),
    register::<declarations::calculation::Janino>(),
    register::<declarations::execute_sql::ExecuteRowSql>(),
    register::<declarations::execute_sql::ExecuteSql>(),
    register::<declarations::java_class::UserDefinedJavaClass>(),
    register::<declarations::javascript::JavaScript>(),
    register::<declarations::regex_eval::RegexEval>(),
];
