use samovar_core::error::StepError;
use samovar_formats::text::TextColumn;
use samovar_runtime::ExecutionContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::lookup::web_service_available::WebServiceAvailable;

use crate::common::network::UrlProbe;
use crate::common::row_actions::emit_row_result;
use crate::prelude::*;

impl Operator for WebServiceAvailable {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let probe = UrlProbe::new(cx, &self.timeouts)?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let url_column = TextColumn::from_name(&input, &self.url_field, cx.format_settings())?;
        let fields = cx.build_output_fields(self, &input);
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let context: &ExecutionContext = cx;
                let result = async {
                    let Some(url) = url_column.get_text(&row, 0).filter(|url| !url.is_empty()) else {
                        fail!(InvalidValue, "the field {:?} contains no URL", self.url_field);
                    };
                    match probe.require_available(context, url.trim()).await {
                        Err(StepError::Failed(cause)) => {
                            context.logger().write(LogLevel::Detailed, &format!("Unavailable: {cause}"));
                            Ok(vec![false.into()])
                        }
                        result => result.map(|()| vec![true.into()]),
                    }
                };
                let result = result.await;
                emit_row_result(cx, row, &fields, result, "WebServiceAvailable001").await?;
            }
        }
        Ok(())
    }
}
