use samovar_database::SqlTemplate;
use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::steps::input::table_input::{TableInput, resolve_query_text};

use crate::common::connect::{build_parameters, connect};
use crate::common::joiner::QueryJoiner;
use crate::prelude::*;

impl Operator for TableInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let database = connect(cx, &self.connection).await?;
        let mut joiner = QueryJoiner::new(&database, cx.substitute(&self.limit).trim().parse().unwrap_or(0), "", cx);
        let sql =
            database.add_row_limit(&resolve_query_text(&self.sql, self.variables_active, cx.variables()), joiner.limit);
        let template = SqlTemplate::new(&sql, database.get_syntax());
        let source = if self.parameters.is_empty() { None } else { Some(cx.find_input(&self.parameters)?) };
        cx.set_validates_all_fields(true);
        cx.wait_for_start().await?;
        if self.each_row {
            let (Some(source), can_pipeline) = (source, is_read_only_query(&sql, database.get_syntax())) else {
                return Ok(());
            };
            while let Some(batch) = cx.next_from(source).await?.filter(|batch| !batch.fields().is_empty()) {
                let parameters = build_parameters(batch.fields(), &database);
                joiner.run(cx, &batch, can_pipeline, |row| template.bind_row(&parameters, &batch, row)).await?;
            }
            return Ok(());
        }
        let mut values = Vec::new();
        if let Some(source) = source {
            while let Some(batch) =
                cx.next_from(source).await?.filter(|_| values.len() <= template.count_placeholders())
            {
                let parameters = build_parameters(batch.fields(), &database);
                for (row, parameter) in
                    (0..batch.len() as u32).flat_map(|row| parameters.iter().map(move |parameter| (row, parameter)))
                {
                    values.push(parameter.bind_value(&batch, row).into_owned());
                }
            }
            if values.is_empty() {
                fail!("the step {:?} sent no values for the query's parameters", self.parameters);
            }
        }
        joiner.is_only_query = true;
        let build_query =
            |_| if source.is_none() { Ok(template.to_plain_statement()) } else { template.bind_values(values.clone()) };
        joiner.run(cx, &Batch::without_fields(1), false, build_query).await
    }
}
