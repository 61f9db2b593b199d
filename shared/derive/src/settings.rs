//! `#[derive(Settings)]`: a table with one entry for each field of a struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Field, GenericArgument, PathArguments, Result, Type};

use crate::attributes::{AttributeKeys, extract_doc_comment, name_to_label};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "#[derive(Settings)] requires a struct"));
    };
    let mut keys = AttributeKeys::parse(&input.attrs, "settings")?;
    let kind = keys.take("kind").map_or(quote!(Group(<Self as Settings>::TABLE)), |kind| quote!(#kind));
    let inert = keys.take_all("inert");
    keys.finish()?;

    let mut section = String::new();
    let entries = data.fields.iter().map(|field| expand_entry(field, &mut section)).collect::<Result<Vec<_>>>()?;
    let name = &input.ident;
    let entry_count = entries.len();
    let fields = data.fields.iter().map(|field| &field.ident);
    let indexes = 0..entry_count;
    let table_length = entry_count + inert.len();
    Ok(quote! {
        const _: () = {
            use crate::settings::{RowStorage, Setting, SettingKind, SettingRef, SettingScope, SettingValue, Settings};
            static TABLE: [Setting; #table_length] = [#(#entries,)* #(Setting { xml: #inert, inert: true, ..<String as SettingValue>::BASE }),*];
            impl Settings for #name {
                const TABLE: &'static [Setting] = &TABLE;
                fn read_from(scope: &SettingScope) -> Self {
                    Self { #(#fields: scope.read(#indexes)),* }
                }
            }
            impl SettingValue for #name {
                const BASE: Setting = Setting::from_kind(SettingKind::#kind);
                fn read(setting_ref: &SettingRef) -> Self {
                    Self::read_from(&setting_ref.get_inner_scope())
                }
            }
        };
    })
}

fn expand_entry(field: &Field, section: &mut String) -> Result<TokenStream> {
    let name = field
        .ident
        .as_ref()
        .ok_or_else(|| Error::new_spanned(field, "a setting must be a named field"))?
        .unraw()
        .to_string();
    let mut keys = AttributeKeys::parse(&field.attrs, "setting")?;
    if let Some(next_section) = keys.take_string("section") {
        *section = next_section;
    }
    let label = keys.take_string("label").unwrap_or_else(|| name_to_label(&name));
    let help = extract_doc_comment(&field.attrs);
    let xml = keys.take_string("xml");
    let legacy = keys.take_all("legacy");
    let common_fields = keys.take_field_initializers(&["when", "tuning", "hidden", "unsupported", "unordered"]);
    let common_fields =
        quote!(name: #name, label: #label, help: #help, section: #section, legacy: &[#(#legacy),*], #common_fields);

    let entry = if let Some(item) = get_vec_item_type(&field.ty) {
        let rows = match (keys.take("parallel"), keys.take("numbered")) {
            (Some(_), _) => quote!(Parallel),
            (_, Some(count_path)) => quote!(Numbered(#count_path)),
            _ => quote!(Repeated),
        };
        let xml = xml.unwrap_or(name);
        let item_xml = keys.take_string("item").unwrap_or_default();
        let value = expand_value_fields(item, &mut keys);
        let item_label = keys.take_string("item_label").unwrap_or_default();
        quote!(Setting { #common_fields xml: #xml, ..Setting::from_kind(SettingKind::Grid(&Setting { xml: #item_xml, label: #item_label, #value }, RowStorage::#rows)) })
    } else {
        let ty = &field.ty;
        let xml = xml.map_or(quote!(<#ty as SettingValue>::BASE.get_default_xml(#name)), |xml| quote!(#xml));
        let value = expand_value_fields(ty, &mut keys);
        quote!(Setting { #common_fields xml: #xml, #value })
    };
    keys.finish().map(|()| entry)
}

/// Generates the field initializers of a table entry that describe its value.
fn expand_value_fields(ty: &Type, keys: &mut AttributeKeys) -> TokenStream {
    let mut fields = keys.take_field_initializers(&[
        "variables",
        "variables_if",
        "source",
        "allow_new_field",
        "lenient",
        "required",
        "language",
        "hop",
        "integer",
        "callee_step",
        "native_path",
    ]);
    let spelling = keys.take_string("spelling");
    let unknown = keys.take("unknown");
    let (yes, no) = spelling.as_deref().and_then(|spelling| spelling.split_once('/')).unwrap_or(("Y", "N"));
    if spelling.is_some() || unknown.is_some() {
        let unknown = unknown.map_or(quote!(false), |unknown| quote!(#unknown));
        fields.extend(quote!(kind: SettingKind::Flag { yes: #yes, no: #no, unknown: #unknown },));
    }
    let mut take_text = |key| {
        keys.take(key).map(|value| match &value {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(flag), .. }) => {
                if flag.value { yes } else { no }.to_owned()
            }
            other => crate::attributes::expr_to_string(other),
        })
    };
    fields.extend(take_text("absent").map(|absent| quote!(absent: #absent,)));
    fields.extend(take_text("new").map(|new| quote!(new: Some(#new),)));
    quote!(#fields ..<#ty as SettingValue>::BASE)
}

fn get_vec_item_type(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Vec")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let GenericArgument::Type(item) = arguments.args.first()? else { return None };
    Some(item)
}
