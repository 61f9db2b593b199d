//! Draws steps, hops and notes. Nothing here changes a document: `designer` does that.
//!
//! [`drawing::Drawing`] renders a [`samovar_shared::canvas::scene::Scene`] as SVG,
//! inside a [`surface::Layer`] of a [`surface::Surface`].

pub mod drawing;
pub mod gesture;
pub mod surface;
