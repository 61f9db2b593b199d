//! The access keys that the S3 steps have as settings.

use samovar_shared::password;
use samovar_shared::variables::Origin;

use crate::prelude::*;

/// Makes the step use these keys for every bucket, unless both are empty. They are in their stored form.
pub fn apply_s3_keys(cx: &mut StepContext, access_key: &str, secret_key: &str) -> StepResult {
    let mut variables = cx.variables().clone();
    let is_empty = [access_key, secret_key].map(|key| password::resolve(key, &variables).is_empty());
    if is_empty == [true, true] || variables.is_enabled("KETTLE_USE_AWS_DEFAULT_CREDENTIALS") {
        return Ok(());
    }
    if is_empty.contains(&true) {
        fail!(InvalidSetting, "set both Access key and Secret key, or neither");
    }
    variables.set("vfs.s3.accessKey", access_key, Origin::Supplied);
    variables.set("vfs.s3.secretKey", secret_key, Origin::Supplied);
    variables.remove("vfs.s3.sessionToken");
    cx.configure_file_systems(&variables);
    Ok(())
}
