//! The optimisations, by the names under which reports and tests know them.

macro_rules! rules {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub fn name(self) -> &'static str {
                match self {
                    $(Rule::$variant => $name,)*
                }
            }
        }
    };
}

rules! {
    TailLoop "tail-loop",
    DirectCall "direct-call",
    InlineRecursion "inline-recursion",
    InlineGuards "inline-guards",
    UnrollBaseCases "base-cases",
    Registers "registers",
    Frame "frame",
    ProveNoOverflow "prove-no-overflow",
    ProveIndex "prove-index",
    BoundTotal "bound-total",
    GuessNarrow "guess-narrow",
    Hoist "hoist",
    Fuse "fuse",
    FuseJoin "fuse-join",
    Regroup "regroup",
    FuseFilter "fuse-filter",
    FilterByBits "filter-by-bits",
    Merge "merge",
    Interchange "interchange",
    StopWhenSettled "stop-when-settled",
    DelayEdit "delay-edit",
    EditInPlace "edit-in-place",
    EditInRow "edit-in-row",
    Flatten "flatten",
    Unroll "unroll",
    Jam "jam-rows",
    SplitSeams "split-seams",
    Shift "shift",
    DivideByConstant "divide-by-constant",
    DivideByInvariant "divide-by-invariant",
    TestDivisibility "test-divisibility",
    CountBits "count-bits",
    Speculate "speculate",
    Progression "progression",
    BitSet "bit-set",
    SortingNetwork "sorting-network",
    SelectLeast "select-least",
    Histogram "histogram",
    Unbox "unbox",
    Columns "columns",
    ChooseFunction "choose-function",
    OpenBox "open-box",
    OpenPiece "open-piece",
    MatrixProduct "matrix-product",
    Vectorise "vectorise",
    VectoriseOuter "vectorise-outer",
    BatchRoots "batch-roots",
    Threads "threads",
}
