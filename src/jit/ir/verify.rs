//! Checks what every pass must preserve. Debug builds run it after each.

use rustc_hash::FxHashSet;

use super::{Block, Exit, Op, Type, Unit, Var};

impl Unit {
    /// The first use of a variable outside its scope, join of values of different representations, or operation
    /// that has outlived lowering.
    pub fn verify(&self) -> Result<(), String> {
        self.functions.iter().try_for_each(|function| {
            self.verify_block(&function.body, &mut FxHashSet::default(), &mut Vec::new())?;
            self.verify_yield(&function.body, &function.results)
        })
    }

    fn verify_block(
        &self,
        block: &Block,
        scope: &mut FxHashSet<Var>,
        loops: &mut Vec<Vec<Type>>,
    ) -> Result<(), String> {
        scope.extend(&block.params);
        for stmt in &block.stmts {
            self.verify_scope(&stmt.args, scope)?;
            if self.is_lowered && matches!(stmt.op, Op::At | Op::Item | Op::Nest(_) | Op::Update(_)) {
                return Err(format!("{:?} is not lowered", stmt.op));
            }
            if let Op::Call(callee) = stmt.op {
                self.verify_join(&stmt.args, &self.types(&self.functions[callee].body.params))?;
                self.verify_join(&stmt.results, &self.functions[callee].results)?;
            }
            let is_loop = matches!(stmt.op, Op::Loop(_));
            if is_loop {
                loops.push(self.types(&stmt.blocks[0].params));
                self.verify_join(&stmt.args, &loops[loops.len() - 1])?;
            }
            for inner in &stmt.blocks {
                self.verify_block(inner, scope, loops)?;
                if matches!(stmt.op, Op::If | Op::Loop(_) | Op::For(_)) {
                    self.verify_yield(inner, &self.types(&stmt.results))?;
                }
            }
            loops.truncate(loops.len() - usize::from(is_loop));
            scope.extend(&stmt.results);
        }
        self.verify_scope(block.exit.vars(), scope)?;
        if let Exit::Continue { outer, state } = &block.exit {
            self.verify_join(state, loops.iter().nth_back(*outer).ok_or("no loop to continue")?)?;
        }
        for var in block.stmts.iter().flat_map(|stmt| &stmt.results).chain(&block.params) {
            scope.remove(var);
        }
        Ok(())
    }

    fn types(&self, vars: &[Var]) -> Vec<Type> {
        vars.iter().map(|&var| self.ty(var).clone()).collect()
    }

    fn verify_scope(&self, vars: &[Var], scope: &FxHashSet<Var>) -> Result<(), String> {
        let stray = vars.iter().find(|&&var| !self.is_constant(var) && !scope.contains(&var));
        stray.map_or(Ok(()), |var| Err(format!("v{} is out of scope", var.0)))
    }

    fn verify_yield(&self, block: &Block, expected: &[Type]) -> Result<(), String> {
        if let Exit::Yield(vars) = &block.exit { self.verify_join(vars, expected) } else { Ok(()) }
    }

    fn verify_join(&self, vars: &[Var], expected: &[Type]) -> Result<(), String> {
        let alike = |(&var, expected): (&Var, &Type)| match (self.ty(var), expected) {
            (Type::Array(a), Type::Array(b)) => a.storage == b.storage && a.extents.len() == b.extents.len(),
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        let agree = vars.len() == expected.len() && vars.iter().zip(expected).all(alike);
        if agree { Ok(()) } else { Err(format!("{vars:?} do not fit {expected:?}")) }
    }
}
