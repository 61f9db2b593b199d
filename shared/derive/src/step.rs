//! `#[derive(Step)]`: the settings table and the `StepType` that references it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result};

use crate::attributes::{AttributeKeys, extract_doc_comment};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let settings = crate::settings::expand(input)?;
    let name = &input.ident;
    let help = extract_doc_comment(&input.attrs);
    let mut keys = AttributeKeys::parse(&input.attrs, "step")?;
    let mut take_required =
        |key| keys.take(key).ok_or_else(|| Error::new(name.span(), format!("#[step] requires the key `{key}`")));
    let id = take_required("id")?;
    let title = take_required("name")?;
    let family = take_required("family")?;
    let icon = take_required("icon")?;
    let other_ids = keys.take_all("id");
    let name_zh = keys.take_string("name_zh").unwrap_or_default();
    let new_xml = keys.take_string("new_xml").unwrap_or_default();
    let input_mode = keys.take("input").map_or(quote!(Required), |input_mode| quote!(#input_mode));
    let has_error_hop = keys.take("error_hop").is_some();
    let kind = if keys.take("entry").is_some() { quote!(Job) } else { quote!(Transformation) };
    keys.finish()?;
    Ok(quote! {
        #settings
        const _: () = {
            use crate::settings::Settings;
            static TYPE: crate::steps::StepType = crate::steps::StepType {
                ids: &[#id, #(#other_ids),*],
                kind: crate::document::Kind::#kind,
                name: #title,
                name_zh: #name_zh,
                help: #help,
                family: crate::steps::Family::#family,
                icon: icondata_lu::#icon,
                input: crate::steps::InputMode::#input_mode,
                has_error_hop: #has_error_hop,
                settings: <#name as Settings>::TABLE,
                extra_xml: #new_xml,
                reader: |element| Box::new(<#name as Settings>::from_element(element)),
            };
            impl crate::steps::DeclaredStep for #name {
                const TYPE: &'static crate::steps::StepType = &TYPE;
            }
        };
    })
}
