//! `scenarios DRIVER SCENARIO...` runs the scenarios in order, up to the first that fails. A failed check panics.

mod checks;
mod client;
mod scenarios;

fn main() -> sqlx::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for scenario in std::env::args().skip(2) {
        runtime.block_on(scenarios::run(&scenario))?;
        println!("passed {scenario}");
    }
    Ok(())
}
