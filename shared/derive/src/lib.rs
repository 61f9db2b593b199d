//! Derive macros that generate the settings table and the typed reader of a step struct.
//!
//! The attributes are documented in `samovar_shared::settings`. The generated code refers to that crate as `crate`. It
//! is limited to static data and one call per setting, because it adds build time and WASM size for every step type.

mod attributes;
mod choice;
mod settings;
mod step;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

#[proc_macro_derive(Step, attributes(step, settings, setting))]
pub fn derive_step(input: TokenStream) -> TokenStream {
    into_token_stream(step::expand(&parse_macro_input!(input as DeriveInput)))
}

#[proc_macro_derive(Settings, attributes(settings, setting))]
pub fn derive_settings(input: TokenStream) -> TokenStream {
    into_token_stream(settings::expand(&parse_macro_input!(input as DeriveInput)))
}

#[proc_macro_derive(Choice, attributes(choice))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    into_token_stream(choice::expand(&parse_macro_input!(input as DeriveInput)))
}

fn into_token_stream(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
