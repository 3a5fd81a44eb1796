//! `p_artition`. Code that only opens the pieces reads them where they lie, and no boxes are made.

use xtl_runtime::Builtin;

use super::builtin::Application;
use super::staged::{Kind, Operand, Staged};
use super::{Origin, Out, Specialiser};
use crate::jit::build::Builder;
use crate::jit::ir::{Binary, Failure, Range, Var};
use crate::jit::rule::Rule;

#[derive(Clone)]
pub struct Pieces {
    whole: Operand,
    /// The positions, from 1, of each piece's first cell and of its last.
    firsts: Operand,
    lasts: Operand,
}

impl Specialiser<'_> {
    pub fn partition(&mut self, call: &Application<'_>, keys: &Operand, whole: &Operand) -> Out<Option<Staged>> {
        let (&[tally], Kind::Int, Some(&cells)) = (&keys.extents[..], keys.kind, whole.extents.first()) else {
            return Ok(None);
        };
        self.same_shape(&[tally], &[cells])?;
        let keys = self.build(&[tally], Kind::Int, |b, index| {
            let key = keys.at(b, index);
            b.check_range(key, Range::NATURAL, Failure::Error);
            key
        });
        let neighbour = |b: &mut Builder, position: Var, side: i64| {
            let (zero, position) = (b.int(0), b.add_constant(position, side));
            let (is_before, key) = (b.binary(Binary::Before, position, if side < 0 { zero } else { tally }), keys.var);
            let key = |b: &mut Builder| b.at(key, &[position]);
            if side < 0 { b.choose(is_before, |_| zero, key) } else { b.choose(is_before, key, |_| zero) }
        };
        let starts = self.build(&[tally], Kind::Int, |b, index| {
            let (before, key) = (neighbour(b, index[0], -1), keys.at(b, index));
            b.binary(Binary::Less, before, key)
        });
        let ends = self.build(&[tally], Kind::Int, |b, index| {
            let (key, next) = (keys.at(b, index), neighbour(b, index[0], 1));
            let (is_kept, is_gap) =
                (b.with_constant(Binary::NotEqual, key, 0), b.with_constant(Binary::Equal, next, 0));
            let rises = b.binary(Binary::Less, key, next);
            let breaks = b.binary(Binary::Or, is_gap, rises);
            b.binary(Binary::And, is_kept, breaks)
        });
        let [firsts, lasts] = [starts, ends].map(|mask| {
            let positions = self.apply(Staged::builtin(Builtin::Where, false), &[mask.staged()], None)?;
            Ok(self.operand(&positions))
        });
        let Some((firsts, lasts)) = firsts?.zip(lasts?) else { return Ok(None) };
        let boxes = self.generic(call, false)?;
        self.remember(boxes.var().expect("it is held"), Origin::Pieces(Pieces { whole: whole.clone(), firsts, lasts }));
        Ok(Some(boxes))
    }

    fn pieces_of(&self, boxes: &Staged) -> Option<&Pieces> {
        if let Origin::Pieces(pieces) = self.origin(boxes.var()?)? { Some(pieces) } else { None }
    }

    pub fn count_pieces(&self, boxes: &Staged) -> Option<Var> {
        self.pieces_of(boxes).map(|pieces| pieces.firsts.extents[0])
    }

    /// The piece at a position, from 0 and in bounds.
    pub fn open_piece(&mut self, boxes: &Staged, position: Var) -> Option<Staged> {
        let Pieces { whole, firsts, lasts } = self.pieces_of(boxes)?.clone();
        self.b.fire(Rule::OpenPiece);
        let b = &mut self.b;
        let (first, last) = (firsts.at(b, &[position]), lasts.at(b, &[position]));
        let start = b.add_constant(first, -1);
        let count = b.binary(Binary::Sub, last, start);
        let count = b.assert_range(count, Range::new(1, b.range(whole.extents[0]).hi.max(1)));
        Some(self.run(&whole, 0, start, count).staged())
    }
}
