//! The on-premises login: a password is exchanged for a token, which requests then carry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::{Answer, User};
use crate::engine::Clock;
use crate::limits;
use crate::sync::lock;
use crate::wire::http::Login;
use crate::wire::{ErrorCode, Failure};

const LIFETIME_MILLIS: i64 = 24 * 3_600_000;

/// How long a wrong password delays every other attempt.
const PENALTY: Duration = Duration::from_millis(250);

pub(super) struct Logins {
    /// `name:password`. Its lock serialises guesses.
    credentials: Arc<tokio::sync::Mutex<String>>,
    /// When each token expires.
    tokens: Mutex<HashMap<String, i64>>,
    clock: Arc<dyn Clock>,
}

impl Logins {
    pub fn new(user: &User, clock: Arc<dyn Clock>) -> Self {
        let credentials = Arc::new(format!("{}:{}", user.name, user.password).into());
        Logins { credentials, tokens: Mutex::default(), clock }
    }

    pub async fn log_in(&self, authorization: &str) -> Answer<Login> {
        let given = authorization.strip_prefix("Basic ").and_then(|it| STANDARD.decode(it).ok());
        let credentials = Arc::clone(&self.credentials).lock_owned().await;
        if given.unwrap_or_default().ct_eq(credentials.as_bytes()).into() {
            return Ok(self.issue());
        }
        // In a task of its own, so that hanging up does not cut it short.
        tokio::spawn(async move {
            tokio::time::sleep(PENALTY).await;
            drop(credentials);
        });
        Err(Failure::new(ErrorCode::InvalidAuthorization, "the user or the password is wrong"))
    }

    /// The old token stays valid, since requests that carry it may be in flight.
    pub fn renew(&self, authorization: &str) -> Answer<Login> {
        self.check(authorization).map(|_| self.issue())
    }

    pub fn log_out(&self, authorization: &str) -> Answer<()> {
        let token = self.check(authorization)?;
        self.tokens().remove(token);
        Ok(())
    }

    /// The token, if it is good.
    pub fn check<'a>(&self, authorization: &'a str) -> Answer<&'a str> {
        let token = authorization.strip_prefix("Bearer ").ok_or_else(|| {
            Failure::new(ErrorCode::InvalidAuthorization, "this server needs a user and a password")
        })?;
        match self.tokens().get(token) {
            Some(expiry) if *expiry > self.clock.now_millis() => Ok(token),
            _ => Err(Failure::new(ErrorCode::RetryAuthentication, "the login has expired")),
        }
    }

    fn issue(&self) -> Login {
        let token = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let (expire_at, mut tokens) = (self.clock.now_millis() + LIFETIME_MILLIS, self.tokens());
        if tokens.len() >= limits::LOGINS
            && let Some(oldest) = tokens.values().min().copied()
        {
            tokens.retain(|_, expiry| *expiry > oldest);
        }
        tokens.insert(token.clone(), expire_at);
        Login { token, expire_at }
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<String, i64>> {
        lock(&self.tokens)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicI64, Ordering};

    use super::*;

    #[derive(Debug, Default)]
    struct SetClock(AtomicI64);

    impl Clock for SetClock {
        fn now_millis(&self) -> i64 {
            self.0.load(Ordering::Relaxed)
        }
    }

    #[tokio::test]
    async fn a_token_works_until_it_expires_or_is_logged_out() {
        let clock = Arc::new(SetClock::default());
        let user = User { name: "ann".into(), password: "se:cret".into() };
        let logins = Logins::new(&user, clock.clone());
        let basic = |pair: &str| format!("Basic {}", STANDARD.encode(pair));
        let code = |header: &str| logins.check(header).unwrap_err().code;

        let first = format!("Bearer {}", logins.log_in(&basic("ann:se:cret")).await.unwrap().token);
        assert!(logins.log_in(&basic("ann:se")).await.is_err());
        assert_eq!(code(""), ErrorCode::InvalidAuthorization);

        clock.0.store(LIFETIME_MILLIS - 1, Ordering::Relaxed);
        let second = format!("Bearer {}", logins.renew(&first).unwrap().token);
        clock.0.store(LIFETIME_MILLIS, Ordering::Relaxed);
        assert_eq!(code(&first), ErrorCode::RetryAuthentication);
        assert_eq!(logins.log_out(&second), Ok(()));
        assert_eq!(code(&second), ErrorCode::RetryAuthentication);
    }
}
