//! The IR as text, for `xtl explain --show ir`.

use std::fmt::{self, Display, Formatter};

use super::{Block, Def, Exit, Op, Type, Unit, Var};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int(range) => write!(f, "Int({range})"),
            Type::Float => write!(f, "Float"),
            Type::Held => write!(f, "Held"),
            Type::Array(array) => {
                let extents: Vec<_> = array.extents.iter().map(ToString::to_string).collect();
                write!(f, "[{}]{:?}", extents.join(" x "), array.storage)?;
                if array.storage.is_int() { write!(f, "({})", array.range) } else { Ok(()) }
            }
        }
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.functions.iter().enumerate().try_for_each(|(index, function)| {
            write!(f, "function {index} {} ", function.name)?;
            self.print_block(f, &function.body, 1)?;
            writeln!(f)
        })
    }
}

impl Unit {
    fn print_block(&self, f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        writeln!(f, "{{ {}", self.declared(&block.params))?;
        for stmt in &block.stmts {
            let equals = if stmt.results.is_empty() { "" } else { " = " };
            write!(f, "{indent}{}{equals}{} {} ", self.declared(&stmt.results), name(&stmt.op), self.used(&stmt.args))?;
            stmt.blocks.iter().try_for_each(|block| self.print_block(f, block, depth + 1))?;
            writeln!(f)?;
        }
        match &block.exit {
            Exit::Yield(vars) => writeln!(f, "{indent}yield {}", self.used(vars)),
            Exit::Continue { outer, state } => writeln!(f, "{indent}continue({outer}) {}", self.used(state)),
            Exit::Fail(failure) => writeln!(f, "{indent}fail {failure:?}"),
            Exit::Unreachable => writeln!(f, "{indent}unreachable"),
        }?;
        write!(f, "{}}}", &indent[2..])
    }

    fn declared(&self, vars: &[Var]) -> String {
        vars.iter().map(|&var| format!("v{}: {}", var.0, self.ty(var))).collect::<Vec<_>>().join(", ")
    }

    fn used(&self, vars: &[Var]) -> String {
        let text = |&var: &Var| match self.def(var) {
            Def::Int(n) => n.to_string(),
            Def::Float(x) => format!("{x:?}"),
            Def::Constant(_) => format!("constant {}", self.ty(var)),
            Def::Param | Def::Stmt(_) => format!("v{}", var.0),
        };
        vars.iter().map(text).collect::<Vec<_>>().join(", ")
    }
}

fn name(op: &Op) -> String {
    let direction = |backward| if backward { " backward" } else { "" };
    match op {
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Nest(nest) => format!("Nest{:?}{}", nest.outputs, direction(nest.backward)),
        Op::For(each) => format!("For({:?}){}", each.reductions, direction(each.backward)),
        Op::Load(access) => format!("Load({:?}{:+})", access.storage, access.displacement),
        Op::Store(access) => format!("Store({:?}{:+})", access.storage, access.displacement),
        Op::Update(_) => "Update".to_owned(),
        Op::Loop(_) => "Loop".to_owned(),
        other => format!("{other:?}"),
    }
}
