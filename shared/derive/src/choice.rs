//! `#[derive(Choice)]`: the codes and labels of an enum's variants.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::attributes::{AttributeKeys, name_to_label};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Enum(data) = &input.data else {
        return Err(Error::new(name.span(), "#[derive(Choice)] requires an enum"));
    };
    let mut keys = AttributeKeys::parse(&input.attrs, "choice")?;
    let is_case_sensitive = keys.take("exact").is_some();
    let is_trimmed = keys.take("trimmed").is_some();
    keys.finish()?;

    let mut options = Vec::new();
    let mut fallback_index = 0;
    for (index, variant) in data.variants.iter().enumerate() {
        let mut keys = AttributeKeys::parse(&variant.attrs, "choice")?;
        let code = keys.take_string("code").unwrap_or_else(|| variant.ident.to_string());
        let label = keys.take_string("label").unwrap_or_else(|| name_to_label(&variant.ident.to_string()));
        let aliases = keys.take_all("alias");
        let unsupported = keys.take("unsupported").is_some();
        if keys.take("unknown").is_some() {
            fallback_index = index;
        }
        keys.finish()?;
        options.push(
            quote!(ChoiceOption { code: #code, aliases: &[#(#aliases),*], label: #label, unsupported: #unsupported }),
        );
    }
    let variants = data.variants.iter().map(|variant| &variant.ident);
    Ok(quote! {
        const _: () = {
            use crate::settings::{Choice, ChoiceOption, Choices, Setting, SettingKind, SettingRef, SettingValue};
            static CHOICES: Choices = Choices { options: &[#(#options),*], fallback_index: #fallback_index, is_case_sensitive: #is_case_sensitive, is_trimmed: #is_trimmed };
            impl Choice for #name {
                const CHOICES: &'static Choices = &CHOICES;
                const ALL: &'static [Self] = &[#(Self::#variants),*];
            }
            impl SettingValue for #name {
                const BASE: Setting = Setting::from_kind(SettingKind::Choice(&CHOICES));
                fn read(setting_ref: &SettingRef) -> Self {
                    <Self as Choice>::from_code(&setting_ref.get_text())
                }
            }
        };
    })
}
