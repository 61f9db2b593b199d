use samovar_shared::entries::conditions::web_service_available::WebServiceAvailable;

use crate::common::network::UrlProbe;
use crate::entries::prelude::*;

impl Action for WebServiceAvailable {
    /// As in Kettle, an unavailable service counts as an error.
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let url = cx.substitute(&self.url);
        UrlProbe::new(cx, &self.timeouts)?.require_available(cx, url.trim()).await.map(|()| true)
    }
}
