//! One file, ready to be parsed: what macro expansion hands to the compiler.

use std::rc::Rc;

use super::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleKind {
    Program,
    Library,
    MacroLibrary,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub id: ModuleId,
    pub kind: ModuleKind,
    /// With imports removed and macro calls expanded.
    pub tokens: Vec<Token>,
    pub aliases: Vec<Alias>,
}

#[derive(Clone, Debug)]
pub struct Alias {
    /// Without its colon.
    pub name: Rc<str>,
    /// `None` when the import brought only macros.
    pub library: Option<ModuleId>,
}
