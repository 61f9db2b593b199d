//! Positions and appearance of steps, hops and notes, as plain data. The web UI and the HTML report both render it.
//!
//! Entry point: [`scene_builder::SceneBuilder`], which converts a document into a [`scene::Scene`].

pub mod appearance;
pub mod catalogue;
pub mod geometry;
pub mod hop_bindings;
mod label;
pub mod layout;
pub mod scene;
pub mod scene_builder;

/// A Lucide icon.
pub type Glyph = icondata_core::Icon;
