//! The Rust API.

use std::sync::atomic::Ordering;
use std::sync::{Barrier, mpsc};
use std::thread;

use xtl::{Array, Capture, Data, Engine, Host, Input, Options, Output, Session, Source};

const ENGINES: [Engine; 3] = [Engine::Interpreter, Engine::Jit, Engine::JitAlways];

fn session(options: Options, program: &str) -> (Session, Capture) {
    let printed = Capture::default();
    let host = Host::new(Output::Capture(printed.clone()), Output::Discard, Input::text(""));
    let mut session = Session::new(options, host);
    session.load(Source::text(program)).unwrap();
    (session, printed)
}

fn on(engine: Engine) -> Options {
    Options { engine, ..Options::default() }
}

#[test]
fn every_kind_of_data_goes_in_and_comes_back() {
    let matrix = Data::Ints(Array::new(&[2, 2], vec![1, -300, i64::MAX, 0]).unwrap());
    let boxes = Data::Boxes(Array::vector(vec!["é".into(), "".into()]));
    let tuple = Data::Tuple(vec![1.5.into(), Data::Boxes(Array::scalar(matrix.clone()))]);
    for engine in ENGINES {
        let (mut session, _) = session(on(engine), "u:s_ame := { _r }");
        for data in [&Data::Unit, &7.into(), &Vec::<f64>::new().into(), &matrix, &boxes, &tuple] {
            assert_eq!(session.call("u:s_ame", std::slice::from_ref(data)).as_ref(), Ok(data));
        }
    }
    assert_eq!(Array::new(&[2, 2], vec![1]), None);
}

#[test]
fn a_function_is_used_at_the_types_of_its_arguments() {
    for engine in ENGINES {
        let (mut session, printed) = session(on(engine), "u:l_ess := { a b -> p_rint! 1 + a - b }; limit := 3");
        assert_eq!(session.call("u:l_ess", &[vec![5, 6].into(), 2.into()]), Ok(vec![4, 5].into()));
        assert_eq!(session.call("u:l_ess", &[0.5.into(), 2.0.into()]), Ok((-0.5).into()));
        assert_eq!(session.call("limit", &[]), Ok(3.into()));
        assert_eq!(printed.take(), "4 5\n-0.5\n");
    }
}

#[test]
fn errors_come_back_and_leave_the_session_usable() {
    for engine in ENGINES {
        let (mut session, _) = session(on(engine), "u:o_ver := { a b ->\n  a d_iv b }");
        let error = session.call("u:o_ver", &[1.into(), 0.into()]).unwrap_err();
        let place = error.place.as_ref().unwrap();
        assert_eq!((&*error.code, place.line, place.column, error.at_run_time), ("division-by-zero", 2, 3, true));
        let mut code = |name, args: &[Data]| session.call(name, args).unwrap_err().code;
        assert_eq!(code("u:o_ver", &["a".into(), 1.into()]), "type-mismatch");
        assert_eq!(code("u:o_ver", &[1.into()]), "type-mismatch");
        assert_eq!(code("u:o_ver", &[1.into(), 1.into(), 1.into()]), "type-mismatch");
        assert_eq!(code("u:a_bsent", &[1.into()]), "undefined-name");
        assert_eq!(session.call("u:o_ver", &[7.into(), 2.into()]), Ok(3.into()));
    }
}

#[test]
fn sessions_on_two_threads_share_nothing() {
    let turn = &Barrier::new(2);
    let program = "total! := 0; u:a_dd := { n -> total! := total! + t_ally r_oll! n r_eshape 6 }";
    let work = move |step: i64, max_items| {
        let (mut session, _) = session(Options { max_items, ..on(Engine::JitAlways) }, program);
        [step, step, 100].map(|count| {
            turn.wait();
            session.call("u:a_dd", &[count.into()]).map_err(|error| error.code)
        })
    };
    thread::scope(|scope| {
        let small = scope.spawn(move || work(1, 50));
        assert_eq!(work(10, 500), [Ok(10.into()), Ok(20.into()), Ok(120.into())]);
        assert_eq!(small.join().unwrap(), [Ok(1.into()), Ok(2.into()), Err("too-large".to_owned())]);
    });
}

#[test]
fn an_interrupt_stops_any_loop_past_traps_and_keeps_the_definitions() {
    let loops = [
        "u:s_pin 0",
        "9000000000000000000 '{ 1 - _r } p_ower 0",
        "9000000000000000000 'n_eg p_ower 1",
        "f_loor []D_L 1e9",
    ];
    for (engine, endless) in ENGINES.into_iter().flat_map(|engine| loops.map(|endless| (engine, endless))) {
        let (mut session, printed) = session(on(engine), "kept := 5; u:s_pin := { n -> u:s_pin 1 - n }");
        let (interrupt, (sender, seen)) = (session.host().interrupt.clone(), mpsc::channel());
        thread::spawn(move || {
            while printed.take().is_empty() {
                thread::yield_now();
            }
            interrupt.store(1, Ordering::Relaxed);
            sender.send(printed)
        });
        let body = format!("'{{ @ -> []D_L 0; p_rint! 1; {endless} }} []E_NSURE '{{ @ -> tidy! := 1 }}");
        session.load(Source::text("tidy! := 0")).unwrap();
        let error = session.load(Source::text(&format!("'{{ @ -> {body} }} []T_RAP '[]R_ETRY"))).unwrap_err();
        assert_eq!(error.code, "interrupted", "{engine:?} {endless}");
        session.load(Source::text("kept + tidy!")).unwrap();
        assert_eq!(seen.recv().unwrap().take(), "6\n");
    }
}
