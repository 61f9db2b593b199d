//! Reads YAML with the scalar types of YAML 1.1, as Kettle's SnakeYAML does. Entry point: [`RecordReader`].
//!
//! Invariant: a record is limited in depth and in its size with aliases expanded, so traversing it is bounded.

mod node;
mod reader;
mod scalar;

pub use node::Node;
pub use reader::RecordReader;
