//! TLS on the port, from the user's certificate.

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use axum::{
    extract::connect_info::Connected,
    serve::{IncomingStream, Listener},
};
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tls_listener::rustls::{TlsAcceptor, server::TlsStream};
use tokio::net::{TcpListener, TcpStream};

use super::guard::Peer;
use crate::{config::Web, lock};

/// Out of descriptors, accepting fails again at once.
const ACCEPT_AGAIN: std::time::Duration = std::time::Duration::from_millis(100);

/// `None` if the config names no certificate.
pub fn tls_config(web: &Web) -> Result<Option<ServerConfig>> {
    let Some((cert, key)) = web.tls_cert.as_ref().zip(web.tls_key.as_ref()) else { return Ok(None) };
    let files = Files { cert: cert.0.clone(), key: key.0.clone() };
    let renewing = Renewing { last_good: Mutex::new(files.read()?), files };
    let builder = ServerConfig::builder_with_provider(provider()?.clone()).with_safe_default_protocol_versions()?;
    Ok(Some(builder.with_no_client_auth().with_cert_resolver(Arc::new(renewing))))
}

fn provider() -> Result<&'static Arc<CryptoProvider>> {
    CryptoProvider::get_default().context("TLS is not set up")
}

#[derive(Debug)]
struct Files {
    cert: PathBuf,
    key: PathBuf,
}

impl Files {
    fn read(&self) -> Result<Arc<CertifiedKey>> {
        let chain = CertificateDer::pem_file_iter(&self.cert).and_then(Iterator::collect);
        let chain = chain.with_context(|| format!("cannot read tls_cert {} as PEM", self.cert.display()))?;
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .with_context(|| format!("cannot read tls_key {} as an unencrypted PEM key", self.key.display()))?;
        let pair = CertifiedKey::from_der(chain, key, provider()?);
        Ok(Arc::new(pair.context("tls_cert must start with the certificate that belongs to tls_key")?))
    }
}

/// Reads the files at each handshake, so that a renewal needs no restart, and half of one breaks nothing.
#[derive(Debug)]
struct Renewing {
    files: Files,
    last_good: Mutex<Arc<CertifiedKey>>,
}

impl ResolvesServerCert for Renewing {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let mut last_good = lock(&self.last_good);
        if let Ok(read) = self.files.read() {
            *last_good = read;
        }
        Some(last_good.clone())
    }
}

/// Handshakes run side by side and time out, so a silent client holds nobody up.
pub struct TlsListener(tls_listener::TlsListener<TcpListener, TlsAcceptor>);

impl TlsListener {
    pub fn new(tcp: TcpListener, config: ServerConfig) -> Self {
        Self(tls_listener::TlsListener::new(TlsAcceptor::from(Arc::new(config)), tcp))
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            match self.0.accept().await {
                Ok(accepted) => return accepted,
                Err(tls_listener::Error::ListenerError(_)) => tokio::time::sleep(ACCEPT_AGAIN).await,
                // Strangers could fill the log with these.
                Err(_failed_handshake) => {}
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl Connected<IncomingStream<'_, TlsListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TlsListener>) -> Self {
        Self::on_port(stream.io().get_ref().0)
    }
}
