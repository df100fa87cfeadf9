//! Tokens that cannot be guessed.

use crate::anchor::fingerprint::hash_sha256;
use crate::error::{Code, Error, Result};

#[derive(Clone)]
pub struct AuthToken(pub String);

impl AuthToken {
    /// Generates 128 random bits as hexadecimal digits, which never need escaping.
    pub fn generate_random() -> AuthToken {
        AuthToken(hash_sha256(tungstenite::handshake::client::generate_key().as_bytes())[..32].to_owned())
    }

    /// Compares digests, so that timing reveals nothing about the token.
    pub fn verify_token(&self, provided: Option<&str>, hint: &str) -> Result<()> {
        match provided.map(|provided| hash_sha256(provided.as_bytes()) == hash_sha256(self.0.as_bytes())) {
            Some(true) => Ok(()),
            Some(false) => Err(Error::new(Code::Unauthorized, "the token is not this server's", hint)),
            None => Err(Error::new(Code::Unauthorized, "the request has no token", hint)),
        }
    }
}
