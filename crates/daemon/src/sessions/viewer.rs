//! A terminal far away, attached to a holder through a socket pair.

use std::{io, os::fd::AsFd, os::unix::net, path::Path, time::Duration};

use sayso_protocol::{
    ErrorCode, Refusal, Size,
    holder::{self, Instruction, Notice},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
};

const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Viewer {
    /// At the start.
    pub size: Size,
    pub sizes: Sizes,
    /// Gives output and takes keys. The holder skips ahead if it is not read.
    pub terminal: UnixStream,
}

pub struct Sizes {
    notices: Lines<BufReader<OwnedReadHalf>>,
    requests: OwnedWriteHalf,
}

impl Viewer {
    pub async fn attach(holder_socket: &Path) -> Result<Self, Refusal> {
        let control = UnixStream::connect(holder_socket).await.map_err(|_| Refusal::not_running())?;
        // The holder's end stays open here until it has replied, and so has it.
        let (control, terminal, _lent) = lend_pair(control).map_err(Refusal::internal)?;
        let (notices, requests) = control.into_split();
        let mut sizes = Sizes { notices: BufReader::new(notices).lines(), requests };
        let silent = "the session's holder is stopped, or older than this feature; use \"sayso attach\"";
        let size = tokio::time::timeout(REPLY_TIMEOUT, sizes.next()).await;
        let size = size.map_err(|_| Refusal::new(ErrorCode::Timeout, silent))?.ok_or_else(Refusal::not_running)?;
        Ok(Self { size, sizes, terminal })
    }
}

impl Sizes {
    /// `None` once the holder has let go. Safe to cancel.
    pub async fn next(&mut self) -> Option<Size> {
        loop {
            if let Ok(Notice::Sized { size }) = serde_json::from_str(&self.notices.next_line().await.ok()??) {
                return Some(size);
            }
        }
    }

    /// Output travels apart from sizes, so some of it may have been drawn at the wrong one.
    pub async fn repaint(&mut self) {
        let _ = self.requests.write_all(&holder::line(&Instruction::Repaint)).await;
    }
}

fn lend_pair(control: UnixStream) -> io::Result<(UnixStream, UnixStream, net::UnixStream)> {
    let (control, (ours, holders)) = (control.into_std()?, net::UnixStream::pair()?);
    sayso_system::descriptors::send(&control, &holder::line(&Instruction::View), holders.as_fd())?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(control)?, UnixStream::from_std(ours)?, holders))
}
