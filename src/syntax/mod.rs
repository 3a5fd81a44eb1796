//! From text to tree, and the reports that point back into the text.

mod ascii;
mod diagnostic;
pub mod glyphs;
mod lexer;
mod module;
pub mod notation;
mod parser;
mod source;
mod token;
pub mod tree;

pub use ascii::to_ascii;
pub use diagnostic::{Diagnostic, Severity};
pub use lexer::{MAX_TOKENS, lex, scan};
pub use module::{Alias, Module, ModuleId, ModuleKind};
pub use parser::{MAX_CHAIN, MAX_NESTING, parse, parse_body};
pub use source::{Copied, MAX_SOURCE_BYTES, Position, SourceId, SourceMap};
pub use token::{Name, Number, Side, StringForm, Token, TokenKind};
pub use tree::binders;
