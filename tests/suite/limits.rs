//! Depth and memory, in processes whose address space is limited.

use crate::support::{ENGINES, Folder, binary_line, finish, xtl};

const FOUR_GIB: usize = 4096;

#[track_caller]
fn check_within(mebibytes: usize, program: &str, expected: &str) {
    for engine in ENGINES {
        let folder = Folder::new();
        let mut command = folder.command("sh");
        command.args(["-c", &format!("ulimit -v {}; exec \"$@\"", mebibytes * 1024), "sh"]).args(binary_line());
        let outcome = finish(command.args(["eval", engine, "--threads", "2", "-e", program]), "");
        assert_eq!((outcome.status, outcome.stdout.trim_end()), (Some(0), expected), "{engine}: {}", outcome.stderr);
    }
}

/// A program that prints the code of the error that `body` raises.
fn trapping(body: &str) -> String {
    format!("'{{ @ -> _ := {body}; \"no error\" }} []T_RAP '{{ e -> []R_ECOVER []E_CODE e }}")
}

#[test]
fn recursion_is_two_million_calls_deep() {
    check_depth(2_000_000, "u:d_eep n - 1");
}

#[test]
fn recursion_is_as_deep_through_built_ins() {
    // Frames are twice as large without full optimisation.
    let depth = if cfg!(debug_assertions) { 200_000 } else { 2_000_000 };
    let pair = "'{ a b -> u:d_eep a - b }";
    for call in [
        "'u:d_eep e_ach n - 1",
        "1 'u:d_eep p_ower n - 1",
        "'{ @ -> u:d_eep n - 1 } []T_RAP '[]H_ALT",
        &format!("n {pair} e_ach 1"),
        &format!("n {pair} t_able 1"),
        &format!("{pair} r_/ n c_at 1"),
    ] {
        check_depth(depth, call);
    }
}

fn check_depth(depth: u32, call: &str) {
    let program = format!("u:d_eep := {{ n -> n = 0 ? 0; 1 + {call} }}; u:d_eep {depth}");
    check_within(FOUR_GIB, &program, &depth.to_string());
}

#[test]
fn recursion_is_as_deep_inside_a_parallel_loop() {
    let program =
        "u:d_eep := { n -> n = 0 ? 0; 1 + u:d_eep n - 1 }; '+ r_/ 'u:d_eep e_ach 2000000 * 50000 = r_ange 50000";
    check_within(FOUR_GIB, program, "2000000");
}

#[test]
fn endless_recursion_can_be_trapped() {
    let program = format!("u:o_n := {{ n -> 1 + u:o_n n + 1 }}; {}", trapping("u:o_n 0"));
    check_within(FOUR_GIB, &program, "stack-overflow");
    check_within(700, &program, "stack-overflow");
    check_within(700, &format!("u:o_n := {{ n -> 'u:o_n e_ach n }}; {}", trapping("u:o_n 0")), "stack-overflow");
}

#[test]
fn long_chains_of_functions_and_lazy_arguments_are_called_and_freed() {
    let composed = "u:c_hain := { n f_ -> n = 0 ? f_ 1; (n - 1) u:c_hain ('n_eg c_ompose 'f_) }; 1000000 u:c_hain 'i_d";
    check_within(FOUR_GIB, composed, "1");
    let delayed = "u:l_ate := { n ~sum -> n = 0 ? sum; (n - 1) u:l_ate sum + 1 }; 1000000 u:l_ate 0";
    check_within(FOUR_GIB, delayed, "1000000");
}

/// Each batch has buffers in the frame, which must stay far smaller than the stack that is held in reserve.
#[test]
fn only_a_few_loops_of_a_region_take_their_roots_in_batches() {
    let sums: Vec<_> = (1..=12).map(|k| format!("('+ r_/ f_loor s_qrt {k} + {k} d_rop v)")).collect();
    let program = format!("{{ v -> {} }} r_oll! 500 r_eshape 1000", sums.join(" + "));
    let report = xtl(&["explain", "--jit=always", "-e", &program], "").stdout;
    assert_eq!(report.matches("in batches").count(), 8, "{report}");
}

#[test]
fn memory_that_runs_out_is_too_large() {
    let hoard = "u:h_oard := { v -> (u:h_oard r_oll! v) c_at v }";
    let program = format!("{hoard}; {}", trapping("u:h_oard 4000000 r_eshape 9000000000000000000"));
    check_within(700, &program, "too-large");
    let wrap = "u:w_rap := { f_ -> u:w_rap '{ 1 + f_ _r } }";
    check_within(700, &format!("{wrap}; {}", trapping("u:w_rap 'i_d")), "too-large");
    check_within(700, &trapping("[]N_GET \"/dev/zero\""), "too-large");
}

#[test]
fn a_long_loop_runs_in_constant_memory() {
    let program =
        "u:l_oop := { n v -> n = 0 ? t_ally v; (n - 1) u:l_oop 1 o_- v + 0.5 }; 300000 u:l_oop 500 r_eshape 0.0";
    check_within(700, program, "500");
}

#[test]
fn values_that_hold_themselves_are_freed_as_a_loop_runs() {
    // Each circle holds 1 MB.
    for circle in [
        "k! := { @ -> _ := k!; t_ally v }; (k!)_ @",
        "k! := ('t_ally, v); k! := ('{ _ := k!; t_ally _r }, v); (f, w) := k!; (f)_ w",
        "k! := e_nclose 'i_d; k! := e_nclose '{ _ := k!; _r + t_ally v }; (d_isclose k!)_ 0",
        "k! := 'i_d; k! := 'i_d c_ompose '{ _ := k!; _r + t_ally v }; (k!)_ 0",
        // A lazy argument that is never read, and one whose value is a function that reads it.
        "k! := 'i_d; k! := { ~x y -> y } (k!)_ t_ally v; (k!)_ t_ally v",
        "k! := 'i_d; f_ := { ~x -> k! := '{ _ := x; _r + t_ally v }; g := x; k! := 'i_d; (g)_ 0 }; f_ k!",
    ] {
        let program =
            format!("u:o_nce := {{ n -> v := 125000 r_eshape f_loat n; {circle} }}; '+ r_/ 'u:o_nce e_ach r_ange 1000");
        check_within(700, &program, "125000000");
    }
}
