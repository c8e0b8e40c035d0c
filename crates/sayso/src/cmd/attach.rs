use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::split_host;

use crate::{api::Api, desk::Desk};

pub fn run(id: &str) -> Result<ExitCode> {
    if let Some((host, id)) = split_host(id) {
        return crate::remote::attach(host, id);
    }
    let session = Api::connect()?.get(&["sessions", id])?;
    Desk::open()?.return_to(&session)
}
