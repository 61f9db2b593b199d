use samovar_shared::entries::file_management::wait_for_file::WaitForFile;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::entries::file_action::resolve_url;
use crate::entries::polling::PollSchedule;
use crate::entries::prelude::*;

impl Action for WaitForFile {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let schedule = PollSchedule::start(&self.timeout, &self.poll_interval, cx);
        let path = resolve_url(cx, &self.file)?;
        cx.logger().info(format!("Waiting for {path}"));
        while !path.try_exists()? {
            if !schedule.wait_for_next_poll(cx).await? {
                cx.logger().info(format!("{path} did not appear within the timeout"));
                return Ok(self.succeeds_on_timeout);
            }
        }
        let get_size =
            || path.get_metadata().map(|metadata| metadata.size).with_context(|| format!("cannot read {path}"));
        let mut is_growing = self.checks_size;
        while is_growing {
            let previous_size = get_size()?;
            cx.sleep(schedule.interval).await?;
            is_growing = get_size()? != previous_size;
        }
        if self.add_to_result && path.is_file() {
            cx.add_result_file(&path, FileKind::General);
        }
        Ok(true)
    }
}
