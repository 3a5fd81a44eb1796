//! Every built-in: its name, type, effect, code, meaning and an example.

use super::Entry::{Binary, Dyadic, Higher, Hosted, Monadic, Special, Typed, Unary};
use super::{Effect, Row, count_arrows};
use crate::scalar::{BinaryOp as B, UnaryOp as U};
use crate::system::{characters, clock, events, hooks, npy, raising, roll, streams, terminal};
use crate::{higher, primitives as p, text};

macro_rules! builtins {
    ($($variant:ident $name:literal $signature:literal $effect:ident $entry:expr, $about:literal $example:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Builtin {
            $(#[doc = $about] $variant,)*
        }

        impl Builtin {
            /// In the order of their numbers, `builtin as u8`.
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn from_name(name: &str) -> Option<Builtin> {
                match name {
                    $($name => Some(Builtin::$variant),)*
                    _ => None,
                }
            }
        }

        pub(super) static ROWS: [Row; Builtin::ALL.len()] = [$(Row {
            name: $name,
            signature: $signature,
            arity: count_arrows($signature),
            effect: Effect::$effect,
            entry: $entry,
            description: $about,
            example: $example,
        }),*];
    };
}

builtins! {
    // Arithmetic
    Add "+" "Num a => a -> a -> a" Pure Binary(B::Add),
        "Adds." "1 2 3 + 10";
    Subtract "-" "Num a => a -> a -> a" Pure Binary(B::Subtract),
        "Subtracts the right from the left." "10 - 1 2 3";
    Multiply "*" "Num a => a -> a -> a" Pure Binary(B::Multiply),
        "Multiplies." "1 2 3 * 4 5 6";
    Divide "/" "Num a => a -> a -> Float" Pure Binary(B::Divide),
        "Divides, always giving Floats." "1 2 3 / 4";
    Pow "^" "Num a => a -> a -> a" Pure Binary(B::Pow),
        "Raises the left to the power of the right." "2 ^ 0 1 10";
    Div "d_iv" "Int -> Int -> Int" Pure Binary(B::Div),
        "Divides Ints, rounding down." "9 -9 d_iv 4";
    Mod "m_od" "Int -> Int -> Int" Pure Binary(B::Mod),
        "The remainder of `d_iv`, with the divisor's sign." "9 -9 m_od 4";
    Max "m_ax" "Num a => a -> a -> a" Pure Binary(B::Max),
        "The greater of two numbers." "0 m_ax -3 5";
    Min "m_in" "Num a => a -> a -> a" Pure Binary(B::Min),
        "The lesser of two numbers." "0 m_in -3 5";
    Neg "n_eg" "Num a => a -> a" Pure Unary(U::Neg),
        "Changes the sign." "n_eg 3 -4";
    Abs "a_bs" "Num a => a -> a" Pure Unary(U::Abs),
        "Drops the sign." "a_bs 3 -4";
    Floor "f_loor" "Num a => a -> Int" Pure Unary(U::Floor),
        "Rounds down to an Int." "f_loor 2.7 -2.7";
    Ceiling "c_eiling" "Num a => a -> Int" Pure Unary(U::Ceiling),
        "Rounds up to an Int." "c_eiling 2.2 -2.2";
    Float "f_loat" "Num a => a -> Float" Pure Unary(U::Float),
        "Turns Ints into Floats." "0.5 * f_loat r_ange 3";

    // Mathematics
    Exp "e_xp" "Num a => a -> Float" Pure Unary(U::Exp),
        "Raises e to a power." "e_xp 0 1";
    Log "l_og" "Num a => a -> Float" Pure Unary(U::Log),
        "The natural logarithm." "l_og 1 2";
    Expm1 "e_xpm1" "Num a => a -> Float" Pure Unary(U::Expm1),
        "`e_xp` less 1, accurate near zero." "e_xpm1 1e-20";
    Log1p "l_og1p" "Num a => a -> Float" Pure Unary(U::Log1p),
        "`l_og` of 1 more, accurate near zero." "l_og1p 1e-20";
    Sqrt "s_qrt" "Num a => a -> Float" Pure Unary(U::Sqrt),
        "The square root." "s_qrt 2 9";
    Sin "s_in" "Num a => a -> Float" Pure Unary(U::Sin),
        "The sine of an angle in radians." "s_in 0.5 * p_i @";
    Cos "c_os" "Num a => a -> Float" Pure Unary(U::Cos),
        "The cosine of an angle in radians." "c_os p_i @";
    Atan "a_tan" "Num a => a -> Float" Pure Unary(U::Atan),
        "The angle, in radians, that has this tangent." "4 * a_tan 1";
    Tanh "t_anh" "Num a => a -> Float" Pure Unary(U::Tanh),
        "The hyperbolic tangent." "t_anh -50 0 50";
    Erf "e_rf" "Num a => a -> Float" Pure Unary(U::Erf),
        "The error function." "e_rf 0 1";
    Erfc "e_rfc" "Num a => a -> Float" Pure Unary(U::Erfc),
        "1 less `e_rf`, accurate in the tail." "e_rfc 0 1";
    Pi "p_i" "Unit -> Float" Pure Monadic(p::pi),
        "The number pi." "p_i @";

    // Comparison and logic
    Equal "=" "(Eq a, Truthy b) => a -> a -> b" Pure Binary(B::Equal),
        "Whether items are exactly equal." "1 2 3 = 2";
    NotEqual "!=" "(Eq a, Truthy b) => a -> a -> b" Pure Binary(B::NotEqual),
        "Whether items differ." "\"cat\" != \"cut\"";
    Less "<" "(Ord a, Truthy b) => a -> a -> b" Pure Binary(B::Less),
        "Whether the left is less." "1 2 3 < 2";
    Greater ">" "(Ord a, Truthy b) => a -> a -> b" Pure Binary(B::Greater),
        "Whether the left is greater." "1 2 3 > 2";
    LessOrEqual "<=" "(Ord a, Truthy b) => a -> a -> b" Pure Binary(B::LessOrEqual),
        "Whether the left is less or equal." "1 2 3 <= 2";
    GreaterOrEqual ">=" "(Ord a, Truthy b) => a -> a -> b" Pure Binary(B::GreaterOrEqual),
        "Whether the left is greater or equal." "1 2 3 >= 2";
    Near "e_q~" "(Num a, Truthy b) => a -> a -> b" Pure Binary(B::Near),
        "Whether numbers agree to one part in 10^14." "0.3 e_q~ 0.1 + 0.2";
    And "&" "(Truthy a, Truthy b) => a -> a -> b" Pure Binary(B::And),
        "Whether both are 1." "0 0 1 1 & 0 1 0 1";
    Or "|" "(Truthy a, Truthy b) => a -> a -> b" Pure Binary(B::Or),
        "Whether either is 1." "0 0 1 1 | 0 1 0 1";
    Not "n_ot" "(Truthy a, Truthy b) => a -> b" Pure Unary(U::Not),
        "Swaps 0 and 1." "n_ot 0 1";

    // Identity, effects and text
    Id "i_d" "Any a => a -> a" Pure Monadic(Ok),
        "Its argument." "i_d 4 5";
    Left "l_eft" "(Any a, Any b) => a -> b -> a" Pure Dyadic(|x, _| Ok(x)),
        "Its left argument." "1 2 'l_eft t_able 7 8 9";
    Right "r_ight" "(Any a, Any b) => a -> b -> b" Pure Dyadic(|_, y| Ok(y)),
        "Its right argument." "1 2 'r_ight t_able 7 8 9";
    Print "p_rint!" "Any a => a -> a" Prints Hosted(streams::print),
        "Prints a value and gives it back." "1 + p_rint! 2 3";
    Format "f_ormat" "a -> Char" Pure Monadic(text::format),
        "The text that an array prints as." "\"n = \" c_at f_ormat 42";
    Numbers "n_umbers" "Char -> Float" Pure Monadic(text::numbers),
        "Reads the numbers in a text." "n_umbers \"1 -2.5 3e2\"";
    Roll "r_oll!" "Int -> Int" Rolls Hosted(roll),
        "A random Int from 1 to each item." "r_oll! 4 r_eshape 20";

    // Structure
    Shape "s_hape" "a -> Int" Pure Monadic(p::shape),
        "The length of each axis." "s_hape 2 3 r_eshape 0";
    Tally "t_ally" "a -> Int" Pure Monadic(p::tally),
        "The number of cells." "t_ally 2 3 r_eshape 0";
    Range "r_ange" "Int -> Int" Pure Monadic(p::range),
        "Counts from 1 to n." "r_ange 5";
    Offsets "o_ffsets" "Int -> Int" Pure Monadic(p::offsets),
        "Counts from 0 to n - 1." "o_ffsets 5";
    Ravel "r_avel" "a -> a" Pure Monadic(p::ravel),
        "The items as a vector." "r_avel 2 2 r_eshape 5 6 7 8";
    First "f_irst" "a -> a" Pure Monadic(p::first),
        "The first cell." "f_irst 2 2 r_eshape 5 6 7 8";
    Reshape "r_eshape" "Int -> a -> a" Pure Dyadic(p::reshape),
        "Fills a shape with items, repeating them as needed." "2 3 r_eshape 1 2 3 4";
    Take "t_ake" "Int -> a -> a" Pure Dyadic(p::take),
        "The first n cells, or the last for a negative n, padded if there are too few." "-2 t_ake 5 6 7";
    Drop "d_rop" "Int -> a -> a" Pure Dyadic(p::drop),
        "Leaves out the first n cells, or the last for a negative n." "1 d_rop 5 6 7";
    Select "s_elect" "Int -> a -> a" Pure Dyadic(p::select),
        "The cells at some positions." "3 1 2 s_elect \"ate\"";
    Amend "a_mend" "a -> (Int, a) -> a" Pure Dyadic(p::amend),
        "An array with the cells at some positions replaced." "1 1 1 1 a_mend (2 4, 0)";
    Replicate "r_eplicate" "Truthy a => a -> b -> b" Pure Dyadic(p::replicate),
        "Repeats each cell by its count, so a mask filters." "1 0 2 r_eplicate 5 6 7";
    Cat "c_at" "a -> a -> a" Pure Dyadic(p::cat),
        "Joins two arrays along the first axis." "1 2 c_at 3";
    RequireShape "r_equireShape" "Int -> a -> a" Pure Dyadic(p::require_shape),
        "Gives an array back, or fails if it has another shape." "3 r_equireShape 5 6 7";
    Reverse "r_ev" "a -> a" Pure Monadic(p::reverse),
        "Reverses the order of the cells." "r_ev \"stressed\"";
    Rotate "o_-" "Int -> a -> a" Pure Dyadic(p::rotate),
        "Moves n cells from the front to the back." "1 o_- 5 6 7";
    Transpose "o_\\" "a -> a" Pure Monadic(p::transpose),
        "Reverses the order of the axes." "o_\\ 2 3 r_eshape r_ange 6";
    Permute "t_ranspose" "Int -> a -> a" Pure Dyadic(p::permute),
        "Sends each axis to a new place." "s_hape 3 1 2 t_ranspose 2 3 4 r_eshape 0";

    // Boxes
    Enclose "e_nclose" "Any a => a -> Box a" Pure Monadic(crate::Value::boxed),
        "Puts a value in a box." "e_nclose 1 2 3";
    Disclose "d_isclose" "Any a => Box a -> a" Pure Monadic(p::disclose),
        "Takes the value out of one box." "d_isclose 2 s_elect \"one\" \"two\"";
    Mix "m_ix" "Any a => Box a -> a" Pure Monadic(p::mix),
        "Pads the contents of boxes to one shape and makes them one array." "m_ix 'r_ange m_ap 1 3";
    Partition "p_artition" "Truthy a => a -> b -> Box b" Pure Dyadic(p::partition),
        "Boxes runs of cells: a rising key starts a run, and 0 leaves a cell out." "1 1 0 1 p_artition \"to a\"";
    Display "d_isplay" "a -> Char" Pure Monadic(text::display),
        "An array in its frame, as a matrix of characters." "d_isplay 1 2 3";

    // Search and order
    Match "m_atch" "(Match a, Truthy b) => a -> a -> b" Pure Dyadic(p::matches),
        "Whether two values have the same shape and items." "1 2 3 m_atch r_ange 3";
    IndexOf "i_ndexOf" "Eq a => a -> a -> Int" Pure Dyadic(p::index_of),
        "Where cells first occur on the left; one past the end if they do not." "\"abc\" i_ndexOf \"cz\"";
    Member "m_ember?" "(Eq a, Truthy b) => a -> a -> b" Pure Dyadic(p::member),
        "Whether each item on the left occurs on the right." "\"array\" m_ember? \"aeiou\"";
    Unique "u_nique" "Eq a => a -> a" Pure Monadic(p::unique),
        "The first occurrence of each cell." "u_nique \"banana\"";
    Sort "s_ort" "Ord a => a -> a" Pure Monadic(p::sort),
        "The cells in ascending order." "s_ort 3 1 2";
    Grade "g_rade" "Ord a => a -> Int" Pure Monadic(p::grade),
        "The positions of the cells in ascending order." "g_rade 30 10 20";
    Where "w_here" "Truthy a => a -> Int" Pure Monadic(p::positions_of_ones),
        "The positions of the ones in a mask." "w_here 0 1 1 0 1";
    Encode "e_ncode" "Int -> Int -> Int" Pure Dyadic(p::encode),
        "The digits of numbers in some radixes." "24 60 60 e_ncode 4000";
    Decode "d_ecode" "Num a => a -> a -> a" Pure Typed(p::decode),
        "The numbers that digits spell in some radixes." "2 d_ecode 1 0 1 1";

    // Functions of functions
    Reduce "r_/" "(a -> a -> a) -> a -> a" Pure Higher(higher::reduce),
        "Folds the cells, starting from the last." "'+ r_/ 1 2 3 4";
    Scan "s_\\" "(a -> a -> a) -> a -> a" Pure Higher(higher::scan),
        "Folds each prefix." "'+ s_\\ 1 2 3 4";
    NWise "n_wise" "Any a => (a -> a -> a) -> Int -> a -> a" Pure Higher(higher::n_wise),
        "Folds each window of n cells, reversed for a negative n." "2 '+ n_wise 1 2 3 4";
    Each "e_ach" "(a -> b) -> a -> b" Pure Higher(higher::each),
        "Calls a function on each item, or each pair of items." "'{ '* r_/ r_ange _r } e_ach 3 4 5";
    Map "m_ap" "Any b => (a -> b) -> a -> Box b" Pure Higher(higher::map),
        "Calls a function on each item and boxes the results." "'r_ange m_ap 2 3";
    Table "t_able" "(a -> b -> c) -> a -> b -> c" Pure Higher(higher::table),
        "Calls a function on every item on the left with every item on the right." "1 2 '* t_able 1 2 3";
    Inner "i_nner" "(a -> b -> c) -> (c -> c -> c) -> a -> b -> c" Pure Higher(higher::inner),
        "Pairs rows with columns by one function and folds by another." "1 2 3 '+ '* i_nner 4 5 6";
    Rank "r_ank" "(Any a, Any b) => (a -> b) -> Int -> a -> b" Pure Higher(higher::rank),
        "Calls a function on each subarray of rank k." "1 'r_ev r_ank 2 3 r_eshape r_ange 6";
    Power "p_ower" "Any a => (a -> a) -> Int -> a -> a" Pure Higher(higher::power),
        "Applies a function n times." "10 '{ 2 * _r } p_ower 1";
    Compose "c_ompose" "(Any a, Any b, Any c) => (a -> b) -> (b -> c) -> a -> c" Pure Higher(higher::compose),
        "Applies the nearer function and then the other." "'r_ev 'r_ange c_ompose 4";
    Swap "s_wap" "(Any a, Any b, Any c) => (a -> b -> c) -> b -> a -> c" Pure Higher(higher::swap),
        "Calls a function with its arguments exchanged." "1 '- s_wap 10";

    // Errors
    Signal "[]S_IGNAL" "Char -> Char -> Never" Pure Dyadic(raising::signal),
        "Raises an error with a code and a message." "'{ @ -> \"late\" []S_IGNAL \"no time\" } []T_RAP '{ e -> []R_ECOVER []E_CODE e }";
    Panic "[]P_ANIC" "Char -> Never" Pure Monadic(raising::panic),
        "Raises an error with the code `panic`." "'{ @ -> []P_ANIC \"stop\" } []T_RAP '{ e -> []R_ECOVER []E_CODE e }";
    Warn "[]W_ARN" "Any a => a -> Box Char -> a" Control Special,
        "Raises an error that a handler may resume with a value." "'{ @ -> 0 []W_ARN \"odd\" \"using 0\" } []T_RAP '[]C_ONTINUE";
    Trap "[]T_RAP" "Any a => (Unit -> a) -> (Error -> Outcome a) -> a" Control Special,
        "Runs a body, and a handler if it fails." "'{ @ -> 1 d_iv 0 } []T_RAP '{ e -> []R_ECOVER -1 }";
    Ensure "[]E_NSURE" "(Any a, Any b) => (Unit -> a) -> (Unit -> b) -> a" Control Special,
        "Runs a body and then a cleanup, even if the body fails." "'{ @ -> 1 } []E_NSURE '{ @ -> p_rint! \"done\" }";
    Recover "[]R_ECOVER" "Any a => a -> Outcome a" Pure Monadic(raising::recover),
        "The outcome that makes a trap give a value." "'{ @ -> f_irst r_ange 0 } []T_RAP '{ e -> []R_ECOVER 0 }";
    Retry "[]R_ETRY" "Any a => Error -> Outcome a" Pure Monadic(raising::retry),
        "The outcome that runs a trap's body again." "n! := 0; '{ @ -> 6 d_iv n! } []T_RAP '{ e -> n! := 2; []R_ETRY e }";
    Halt "[]H_ALT" "Any a => Error -> Outcome a" Pure Monadic(raising::halt),
        "The outcome that passes an error on." "'{ @ -> '{ @ -> 1 d_iv 0 } []T_RAP '[]H_ALT } []T_RAP '{ e -> []R_ECOVER 7 }";
    Continue "[]C_ONTINUE" "Any a => Error -> Outcome a" Pure Monadic(raising::resume),
        "The outcome that resumes after a warning." "'{ @ -> 1 + 2 []W_ARN \"odd\" \"using 2\" } []T_RAP '[]C_ONTINUE";
    ErrorCode "[]E_CODE" "Error -> Char" Pure Monadic(raising::code),
        "An error's code." "'{ @ -> 9 s_elect \"ab\" } []T_RAP '{ e -> []R_ECOVER []E_CODE e }";
    ErrorMessage "[]E_MESSAGE" "Error -> Char" Pure Monadic(raising::message),
        "An error's message." "'{ @ -> []P_ANIC \"stop\" } []T_RAP '{ e -> []R_ECOVER []E_MESSAGE e }";
    ErrorWhere "[]E_WHERE" "Error -> Char" Pure Special,
        "The byte offsets of the application that failed." "'{ @ -> []P_ANIC \"stop\" } []T_RAP '{ e -> []R_ECOVER []E_WHERE e }";
    Erase "[]E_X" "Char -> Int" Control Special,
        "Unbinds a name in the REPL." "[]E_X \"x\"";

    // System values, codes and the clock
    Alphabet "[]A" "Char" Pure Hosted(|_, _| characters::alphabet('A'..='Z')),
        "The capital letters." "3 t_ake []A";
    Digits "[]D" "Char" Pure Hosted(|_, _| characters::alphabet('0'..='9')),
        "The decimal digits." "[]D";
    Ascii "[]AV" "Char" Pure Hosted(|_, _| characters::alphabet('\0'..='\x7F')),
        "The 128 ASCII characters." "66 s_elect []AV";
    IndexOrigin "[]IO" "Int" Pure Hosted(|_, _| Ok(crate::Value::Int(1))),
        "The first position, which is always 1." "[]IO";
    Timestamp "[]TS" "Int" World Hosted(clock::timestamp),
        "The local time, from the year to the millisecond." "t_ally []TS";
    CodePoints "[]U_CS" "Char -> Int" Pure Monadic(characters::codes),
        "The code point of each character." "[]U_CS \"Az\"";
    Characters "[]U_CHAR" "Int -> Char" Pure Monadic(characters::from_codes),
        "The character for each code point." "[]U_CHAR 72 105";
    Delay "[]D_L" "Num a => a -> Float" World Hosted(clock::delay),
        "Waits some seconds and gives how long it took." "0.001 <= []D_L 0.001";
    Arguments "[]A_RGS" "Unit -> Box Char" World Hosted(streams::arguments),
        "The words after `--` on the command line." "t_ally []A_RGS @";

    // Files and streams
    WriteFile "[]N_PUT" "Char -> Char -> Int" World Hosted(streams::put_file),
        "Writes a text to a file and gives its length." "\"hello\" []N_PUT \"note.txt\"";
    ReadFile "[]N_GET" "Char -> Char" World Monadic(streams::get_file),
        "The text of a file." "[]N_GET \"note.txt\"";
    ReadLine "[]R_EAD" "Unit -> Char" World Hosted(streams::read_line),
        "The next line of input." "n_umbers []R_EAD @";
    WriteError "[]E_RR" "Char -> Char" Prints Hosted(streams::write_error),
        "Writes a line to standard error and gives it back." "_ := []E_RR \"working\"";
    TomlList "[]L_IST" "Char -> Char -> Box Char" World Special,
        "An array of strings from a TOML file." "\"menu.toml\" []L_IST \"days\"";
    TomlTable "[]T_ABLE" "Box Char -> Box Char -> Box Char" World Special,
        "A table of tables from a TOML file, as a matrix." "\"menu.toml\" \"dish\" []T_ABLE \"days\" \"meals\"";
    LoadFloats "[]F_LOATS" "Char -> Float" World Monadic(npy::load_floats),
        "The array in a NumPy `.npy` file, as Floats." "[]F_LOATS \"weights.npy\"";
    LoadInts "[]I_NTS" "Char -> Int" World Monadic(npy::load_ints),
        "The array in a NumPy `.npy` file, as Ints." "[]I_NTS \"labels.npy\"";
    Save "[]S_AVE" "Num a => a -> Char -> Int" World Dyadic(npy::save),
        "Writes a NumPy `.npy` file and gives the number of items." "1 2 3 []S_AVE \"labels.npy\"";

    // The terminal and events
    Color "[]C_OLOR" "Int -> Color" Pure Monadic(terminal::color),
        "One of the 8 terminal colours." "[]C_OLOR 2";
    NamedKey "[]K_NAMED" "Int -> Key" Pure Monadic(terminal::named_key),
        "One of the 11 keys that print nothing." "[]K_NAMED 5";
    Scale "[]S_CALE" "Int -> Scale" Pure Monadic(terminal::scale),
        "One of the 3 colour scales." "[]S_CALE 2";
    Foreground "[]F_G" "Color -> Char -> Char" Pure Dyadic(terminal::foreground),
        "A text with the terminal codes that colour it." "t_ally ([]C_OLOR 2) []F_G \"red\"";
    Background "[]B_G" "Color -> Char -> Char" Pure Dyadic(terminal::background),
        "A text with the terminal codes that colour its background." "t_ally ([]C_OLOR 5) []B_G \"sky\"";
    Bold "[]B_OLD" "Char -> Char" Pure Monadic(terminal::bold),
        "A text with the terminal codes that make it bold." "t_ally []B_OLD \"loud\"";
    At "[]A_T" "Int -> Char -> Char" Pure Dyadic(terminal::at),
        "A text with the terminal code that puts it at a row and column." "1 d_rop 2 5 []A_T \"here\"";
    ClearScreen "[]C_LS" "Unit -> Char" Pure Monadic(terminal::clear_screen),
        "The terminal codes that clear the screen." "t_ally []C_LS @";
    Terminal "[]T_E" "Unit -> Int" World Hosted(terminal::describe),
        "The terminal's rows and columns, whether there is one, and whether it obeys codes." "t_ally []T_E @";
    ReadKey "[]K_EY" "Unit -> Key" World Hosted(terminal::read_key),
        "Waits for a key." "[]K_CHAR []K_EY @";
    KeyChar "[]K_CHAR" "Key -> Char" Pure Monadic(terminal::key_character),
        "The text that a key types, which may be empty." "t_ally []K_CHAR []K_NAMED 1";
    ReadEvent "[]E_VENT" "Unit -> Event" World Hosted(events::read_event),
        "The next event of the input." "[]E_VENT @";
    EventKind "[]E_KIND" "Event -> Char" Pure Monadic(events::kind),
        "An event's kind, such as `click`." "[]E_KIND []E_VENT @";
    EventAt "[]E_AT" "Event -> Float" Pure Monadic(events::numbers),
        "An event's numbers." "[]E_AT []E_VENT @";
    EventKey "[]E_KEY" "Event -> Key" Pure Monadic(events::key),
        "The key of a key event." "[]E_KEY []E_VENT @";
    View "[]V_IEW" "Char -> Box Char" World Special,
        "Source in the decorated notation, as runs of text with their classes." "s_hape []V_IEW \"1 + 2\"";

    // Pictures
    Grid "[]G_RID" "Eq a => a -> Char" Pure Monadic(crate::picture::grid),
        "An SVG picture of an array as cells; rank 3 is animated." "4 t_ake []G_RID 2 2 r_eshape 1 0 0 1";
    NumberGrid "[]N_GRID" "Num a => Scale -> a -> Char" Pure Dyadic(crate::picture::number_grid),
        "An SVG picture of numbers in coloured cells." "4 t_ake ([]S_CALE 2) []N_GRID 1 2 3";
    Path "[]P_ATH" "Num a => a -> Char" Pure Monadic(crate::picture::path),
        "An SVG picture of a line through a row of x and a row of y." "4 t_ake []P_ATH 2 3 r_eshape 0 1 2 0 1 0";
    Show "[]S_HOW" "Char -> Char" World Hosted(streams::show),
        "Writes a picture to the next numbered file and gives it back." "_ := []S_HOW []G_RID 1 0 1";

    // For macros
    Reject "[]R_EJECT" "Char -> Char -> Char" MacroHook Hosted(hooks::reject),
        "Fails the macro call with a code, a place and a message." "\"bad-macro-argument left\" []R_EJECT \"no name\"";
    IsStatement "[]S_TATEMENT" "Truthy a => Unit -> a" MacroHook Hosted(hooks::is_statement),
        "Whether the macro call is a whole statement." "[]S_TATEMENT @";
    CallFile "[]F_ILE" "Unit -> Char" MacroHook Hosted(hooks::file),
        "The name of the file that calls the macro." "[]F_ILE @";
    CallLine "[]L_INE" "Unit -> Int" MacroHook Hosted(hooks::line),
        "The line of the macro call." "[]L_INE @";
    Include "[]I_NCLUDE" "Char -> Char" MacroHook Hosted(hooks::include),
        "The text of a file near the one that calls the macro." "[]I_NCLUDE \"words.txt\"";
    Config "[]C_FG" "Truthy a => Char -> a" MacroHook Hosted(hooks::holds),
        "Whether a name was set with `--cfg`." "[]C_FG \"debug\"";
    Gensym "[]G_ENSYM" "Char -> Char" MacroHook Hosted(hooks::gensym),
        "A name that no other code uses." "[]G_ENSYM \"t\"";
}
