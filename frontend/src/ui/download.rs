//! Saves bytes as a download of the browser.

use leptos::prelude::document;
use wasm_bindgen::JsValue;
use web_sys::{Blob, Url};

pub fn trigger_download(name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type("application/octet-stream");
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    let object_url =
        Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(&parts, &options)?)?;
    let link: web_sys::HtmlAnchorElement = JsValue::from(document().create_element("a")?).into();
    link.set_href(&object_url);
    link.set_download(name);
    link.click();
    Url::revoke_object_url(&object_url)
}
