//! Calls an X_eTaL function from Rust, on two threads with an engine each: `cargo run --example embed`.

use std::thread;

use xtl::{Array, Data, Engine, Error, Host, Options, Session, Source};

const PROGRAM: &str = "u:c_olumnMeans := { m -> ('+ r_/ m) / f_loat t_ally m }";

fn column_means(engine: Engine, table: &Data) -> Result<Data, Error> {
    let mut session = Session::new(Options { engine, ..Options::default() }, Host::standard());
    session.load(Source::text(PROGRAM))?;
    session.call("u:c_olumnMeans", std::slice::from_ref(table))
}

fn main() {
    let numbers = Data::Floats(Array::new(&[2, 3], vec![1.0, 2.0, 3.0, 5.0, 6.0, 7.0]).expect("2 rows of 3"));
    let text = Data::from("not numbers");
    thread::scope(|scope| {
        for (engine, table) in [(Engine::Jit, &numbers), (Engine::Interpreter, &text)] {
            scope.spawn(move || match column_means(engine, table) {
                Ok(means) => println!("{engine:?}: {means:?}"),
                Err(error) => println!("{engine:?}: {error}"),
            });
        }
    });
}
