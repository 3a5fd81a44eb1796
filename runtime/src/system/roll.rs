//! `r_oll!`.

use super::{Generator, Host};
use crate::scalar::{BinaryOp, Lane, TILE};
use crate::simd::widest;
use crate::{Array, Result, Storage, Value, fail};

/// A draw is divided in two steps, first without this many low bits, so that each step fits in a Float.
const LOW_BITS: u32 = 15;
/// Fewer rolls take less time than clearing a tile does.
const FEWEST_IN_TILES: usize = 64;
const MOST_SIDES_IN_TILES: i64 = 1 << (63 - LOW_BITS);

pub fn roll(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    if let Value::Int(sides) = args[0] {
        return roll_one(&mut host.generator, sides).map(Value::Int);
    }
    let sides = std::mem::take(&mut args[0]).into_ints()?;
    let (min, max) = sides.min_max().unwrap_or_default();
    let in_tiles = sides.len() >= FEWEST_IN_TILES && min >= 1 && max <= MOST_SIDES_IN_TILES;
    let mut rolls = Array::blank(Storage::for_ints(0, max), sides.shape())?;
    let buffer = || Array::scratch(Storage::I64, sides.len().min(TILE));
    let (mut wide, mut out) = (buffer()?, buffer()?);
    for start in (0..sides.len()).step_by(TILE) {
        let len = TILE.min(sides.len() - start);
        wide.copy_from(0, &sides, start, len);
        let (wide, tile) = (&wide.items::<i64>()[..len], &mut out.items_mut::<i64>()[..len]);
        if !(in_tiles && roll_tile(&mut host.generator, wide, max, tile)) {
            for (slot, &sides) in tile.iter_mut().zip(wide) {
                *slot = roll_one(&mut host.generator, sides)?;
            }
        }
        rolls.copy_from(start, &out, 0, len);
    }
    Ok(rolls.into())
}

fn roll_one(generator: &mut Generator, sides: i64) -> Result<i64> {
    if sides < 1 {
        fail!("domain", "r_oll! needs at least 1 side, found {sides}");
    }
    Ok(generator.roll(sides as u64) as i64)
}

/// Rolls with one draw for each item. If any draw is high enough to be rejected, it does nothing and gives false.
fn roll_tile(generator: &mut Generator, sides: &[i64], most: i64, out: &mut [i64]) -> bool {
    let [mut draws, mut dividends] = [[0; TILE]; 2];
    let (draws, dividends) = (&mut draws[..sides.len()], &mut dividends[..sides.len()]);
    let (advanced, highest) = widest! {
        let (mut advanced, mut highest) = (*generator, 0);
        for (slot, high) in draws.iter_mut().zip(dividends.iter_mut()) {
            let draw = advanced.draw();
            (*slot, *high, highest) = (draw as i64, (draw >> LOW_BITS) as i64, draw.max(highest));
        }
        (advanced, highest)
    };
    if highest >= u64::MAX - most as u64 || i64::combine(BinaryOp::Mod, dividends, sides, out).is_err() {
        return false;
    }
    for ((dividend, &rest), &draw) in dividends.iter_mut().zip(&*out).zip(&*draws) {
        *dividend = rest << LOW_BITS | draw & ((1 << LOW_BITS) - 1);
    }
    let done = i64::combine(BinaryOp::Mod, dividends, sides, out).is_ok();
    if done {
        out.iter_mut().for_each(|roll| *roll += 1);
        *generator = advanced;
    }
    done
}
