use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::TestNotice;

use crate::{
    api::Api,
    output::{Output, table},
};

pub fn run(out: Output) -> Result<ExitCode> {
    let tried: Vec<TestNotice> = Api::connect()?.post(&["test-notices"], &())?;
    let row =
        |it: &TestNotice| [it.to.clone(), it.error.as_ref().map_or("sent".into(), |why| format!("failed: {why}"))];
    out.print(&tried, |tried| table(tried.iter().map(row)))?;
    Ok(if tried.iter().all(|it| it.error.is_none()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
