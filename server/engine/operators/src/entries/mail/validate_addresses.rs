use samovar_shared::entries::mail::validate_addresses::ValidateAddresses;

use crate::common::mail_address::{create_probe, find_address_error};
use crate::entries::prelude::*;

impl Action for ValidateAddresses {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        if self.smtp.is_enabled && cx.substitute(&self.smtp.sender).is_empty() {
            fail!(InvalidSetting, "the SMTP check needs a sender");
        }
        let probe = create_probe(&self.smtp, cx)?;
        let server = cx.substitute(&self.smtp.server);
        let addresses = cx.substitute(&self.addresses);
        for address in addresses.trim_end_matches(' ').split(' ') {
            if let Some(reason) = find_address_error(address, probe.as_ref(), &server).await? {
                fail!(InvalidValue, "{address:?} is not a valid address: {reason}");
            }
        }
        Ok(true)
    }
}
