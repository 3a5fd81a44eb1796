//! What generated code calls, and how it is called.
//!
//! Values cross as 64-bit words: an Int, the bits of a Float, a character's code, or one reference to an array.
//! Any other value crosses in a box, which is laid out as an array.

mod arrays;
mod launch;
mod maths;

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;

pub use arrays::{allocate, data_of, grow, join, release, reshape, slice, unique};
pub use launch::{WORK_FOR_THREADS, launch, launch_timed};
pub use maths::{Maths, square_roots};

pub use crate::simd::has_wide_divider;
use crate::system::Host;
use crate::{Array, Boxed, Builtin, Context, Error, Function, Result, Value};

/// What generated code gives back.
pub mod status {
    pub const DONE: u64 = 0;
    /// Only the evaluator can go on from here.
    pub const ERROR: u64 = 1;
    pub const STACK: u64 = 2;
    pub const INTERRUPTED: u64 = 3;
    /// This and the numbers above it name a guess that was wrong.
    pub const FIRST_GUESS: u64 = 4;
}

/// Takes its inputs from a buffer of words, and writes its outputs over them if it succeeds.
pub type Entry = unsafe extern "C" fn(*const Environment<'_>, *mut u64) -> u64;

/// Does the work of a call site on the words of its arguments, and leaves those of its results. Steps
/// that are shared among threads get no host.
pub type Sites<'a> = dyn Fn(Option<&mut Host>, usize, Words) -> u64 + 'a;

/// What every generated function is handed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    stack_limit: usize,
    /// A zero that the code generator cannot see through.
    zero: usize,
    interrupt: &'a AtomicU32,
    /// Null in steps that are shared among threads.
    host: *mut Host,
    sites: &'a Sites<'a>,
    /// The arrays of numbers or characters whose addresses are in the code.
    constants: &'a [Array],
    uses_threads: bool,
}

pub const STACK_LIMIT: usize = offset_of!(Environment<'_>, stack_limit);
pub const ZERO: usize = offset_of!(Environment<'_>, zero);
pub const INTERRUPT: usize = offset_of!(Environment<'_>, interrupt);

/// Stack that generated code leaves for the runtime.
const STACK_RESERVE: usize = 512 << 10;

fn stack_limit(bytes_left: usize) -> usize {
    (&raw const bytes_left).addr().saturating_sub(bytes_left.saturating_sub(STACK_RESERVE))
}

/// Runs generated code with this much stack left, and gives its status.
///
/// # Safety
/// The words are those that the code was compiled to take, with room for those that it gives, and `sites` treats
/// the words of each call site as the code does.
pub unsafe fn run(
    entry: Entry,
    words: &mut [u64],
    host: &mut Host,
    sites: &Sites<'_>,
    constants: &[Array],
    stack: usize,
    uses_threads: bool,
) -> u64 {
    let interrupt = &*host.interrupt.clone();
    let environment =
        Environment { stack_limit: stack_limit(stack), zero: 0, interrupt, host, sites, constants, uses_threads };
    // SAFETY: the caller vouches for the words, and all that the environment points to is borrowed for the call.
    unsafe { entry(&environment, words.as_mut_ptr()) }
}

/// How a word is to be read.
#[derive(Clone, Copy)]
pub enum Word {
    Int,
    Float,
    Char,
    Array,
    Boxed,
}

/// A place in a buffer of words.
#[derive(Clone, Copy)]
pub struct Words(pub *mut u64);

impl Words {
    /// Takes over the next word.
    ///
    /// # Safety
    /// There is one, of this kind, and it is taken only once.
    #[inline]
    pub unsafe fn take(&mut self, kind: Word) -> Value {
        // SAFETY: as the caller promises.
        unsafe {
            let word = self.0.read();
            self.0 = self.0.add(1);
            let array = || Array::from_raw(std::ptr::with_exposed_provenance_mut(word as usize));
            match kind {
                Word::Int => Value::Int(word as i64),
                Word::Float => Value::Float(f64::from_bits(word)),
                Word::Char => Value::Char(char::from_u32(word as u32).unwrap_or_default()),
                Word::Array => Value::Array(array()),
                Word::Boxed => Value::Boxed(std::mem::transmute::<Array, Boxed>(array())),
            }
        }
    }

    /// Gives a number, a character, an array or a box to the next word.
    ///
    /// # Safety
    /// There is one.
    #[inline]
    pub unsafe fn give(&mut self, value: Value) {
        // SAFETY: as the caller promises.
        unsafe {
            self.0.write(word_of(&value));
            self.0 = self.0.add(1);
        }
        std::mem::forget(value);
    }
}

/// The word for a number, a character, an array or a box, which stays the caller's.
#[inline]
pub fn word_of(value: &Value) -> u64 {
    match value {
        Value::Int(n) => *n as u64,
        Value::Float(x) => x.to_bits(),
        Value::Char(c) => u64::from(*c),
        Value::Array(array) => array.as_ptr().expose_provenance() as u64,
        // SAFETY: a box is a transparent wrapper of an array.
        Value::Boxed(boxed) => {
            unsafe { &*std::ptr::from_ref(boxed).cast::<Array>() }.as_ptr().expose_provenance() as u64
        }
        _ => unreachable!("no other value has a word"),
    }
}

/// # Safety
/// Only generated code calls this.
pub unsafe extern "C" fn call_site(environment: &Environment<'_>, site: usize, words: *mut u64) -> u64 {
    // SAFETY: `run` borrows the host until the code returns, and the code makes one call at a time.
    unsafe { (environment.sites)(environment.host.as_mut(), site, Words(words)) }
}

/// # Safety
/// Only generated code calls this, and not in steps that are shared among threads.
pub unsafe extern "C" fn roll(environment: &Environment<'_>, sides: u64) -> u64 {
    // SAFETY: as for `call_site`.
    unsafe { (*environment.host).generator.roll(sides) }
}

/// Applies a function that is made of built-ins alone. Which error it gives is for the evaluator to find.
#[inline]
pub fn apply(host: &mut Host, function: &Value, args: &mut [Value]) -> Option<Value> {
    let Value::Function(function) = function else { return None };
    function.callee.call(&mut WithoutEvaluator(Some(host)), args).ok()
}

/// Applies a built-in that stands alone.
#[inline]
pub fn primitive(builtin: Builtin, float: bool, args: &mut [Value]) -> Option<Value> {
    builtin.call(&mut WithoutEvaluator(None), float, args).ok()
}

struct WithoutEvaluator<'h>(Option<&'h mut Host>);

fn needs_evaluator<T>() -> Result<T> {
    Err(Error::new("type", "only the evaluator can run this"))
}

impl Context for WithoutEvaluator<'_> {
    fn host(&mut self) -> &mut Host {
        self.0.as_mut().expect("a built-in that stands alone uses no host")
    }

    fn apply_closure(&mut self, _: &Function, _: Value) -> Result<Value> {
        needs_evaluator()
    }

    fn closure_arity(&self, _: u32) -> usize {
        1
    }

    fn poll_interrupt(&mut self) -> Result<()> {
        if self.host().is_interrupted() { needs_evaluator() } else { Ok(()) }
    }

    fn call_special(&mut self, _: Builtin, _: &mut [Value]) -> Result<Value> {
        needs_evaluator()
    }

    fn as_dyn(&mut self) -> &mut dyn Context {
        self
    }
}
