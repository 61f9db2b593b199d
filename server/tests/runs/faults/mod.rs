//! Fault injection: after any fault at any point, either the old file or the new one is intact, and no failed run
//! reports success.

mod files;
mod injector;
mod panics;
