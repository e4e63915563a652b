//! Signed requests, against a stand-in for the cloud on loopback that verifies them.
//!
//! `throwaway-key.pem` was made for these tests, and belongs to no account.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nosqlsh::internal::wire::{ErrorCode, Failure, Opcode};
use ring::digest::{SHA256, digest};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::{Folder, Server, assert_says, proxy};

const KEY: &str = include_str!("throwaway-key.pem");
const PASS_PHRASE: &str = r#"a "pass" #phrase\1"#;

/// A folder with `~/.oci/config`, and a service that lets in only what its key has signed.
struct Cloud {
    folder: Folder,
    url: String,
    /// The key's id and the compartment of each request that was let in.
    seen: Arc<Mutex<Vec<String>>>,
    _server: Server,
}

fn plain_key() -> Vec<u8> {
    let pem = pem::parse(KEY).unwrap();
    let encrypted = pkcs8::EncryptedPrivateKeyInfoRef::try_from(pem.contents()).unwrap();
    encrypted.decrypt(PASS_PHRASE).unwrap().as_bytes().to_vec()
}

/// Who has signed the request, if its signature holds and covers all that it must.
fn verify(head: &[String], body: &[u8], public_key: &[u8]) -> Option<String> {
    let mut headers: HashMap<_, _> = head.iter().filter_map(|it| it.split_once(": ")).collect();
    let target = head[0].strip_suffix(" HTTP/1.1")?.replace("POST", "post");
    let hash = BASE64_STANDARD.encode(digest(&SHA256, body));
    headers.extend([("(request-target)", target.as_str()), ("x-content-sha256", &hash)]);
    let fields = headers.get("authorization")?.strip_prefix("Signature ")?.split(',');
    let fields = fields.filter_map(|field| field.split_once('='));
    let fields: HashMap<_, _> = fields.map(|(name, text)| (name, text.trim_matches('"'))).collect();
    let mut names = vec!["date", "(request-target)", "host"];
    if proxy::opcode(body) == Opcode::TableRequest {
        names.extend(["content-length", "content-type", "x-content-sha256"]);
    }
    let lines: Vec<_> = names.iter().map(|name| format!("{name}: {}", headers[name])).collect();
    let signature = BASE64_STANDARD.decode(fields["signature"]).ok()?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key);
    key.verify(lines.join("\n").as_bytes(), &signature).ok()?;
    let is_known = fields["headers"] == names.join(" ") && !fields["keyId"].contains("expired");
    is_known.then(|| format!("{} in {}", fields["keyId"], headers["x-nosql-compartment-id"]))
}

impl Cloud {
    fn start() -> Self {
        let (folder, key) = (Folder::new(), plain_key());
        fs::create_dir(folder.0.path().join(".oci")).unwrap();
        let plain = pem::encode(&pem::Pem::new("PRIVATE KEY", &*key));
        folder.write(".oci/plain.pem", plain + "OCI_API_KEY");
        folder.write(".oci/encrypted.pem", KEY);
        folder.write(".oci/token", "to.\nken\n");
        folder.write(
            ".oci/config",
            format!(
                "\u{feff}# Comment\r\n[DEFAULT]\r\ntenancy=T\r\nuser = U\nfingerprint=aa:bb\n\
                 key_file=~/.oci/plain.pem\n\
                 [locked]\nuser=V\nkey_file=~/.oci/encrypted.pem\npass_phrase={PASS_PHRASE}\n\
                 [forgetful]\nkey_file=~/.oci/encrypted.pem\npass_phrase=wrong horse\n\
                 [session]\nsecurity_token_file=~/.oci/token\n"
            ),
        );
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        folder.write("cert.pem", made.cert.pem());
        #[expect(deprecated, reason = "it is the provider that the program has")]
        let provider = rustls::crypto::ring::default_provider();
        let tls_key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        let tls = ServerConfig::builder_with_provider(provider.into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![made.cert.der().clone()], tls_key).unwrap());

        let (server, seen) = (folder.serve(&["--cloud"]), Arc::new(Mutex::new(Vec::new())));
        let public_key = RsaKeyPair::from_pkcs8(&key).unwrap().public().as_ref().to_vec();
        let (behind, log) = (server.url.clone(), Arc::clone(&seen));
        let answer = move |head: &[String], body: &[u8]| match verify(head, body, &public_key) {
            Some(signer) => {
                log.lock().unwrap().push(signer);
                Some(proxy::forward(&behind, body))
            }
            None => Some(Failure::new(ErrorCode::InvalidAuthorization, head.join(" ")).encode()),
        };
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (session, answer) =
                    (ServerConnection::new(tls.clone()).unwrap(), answer.clone());
                thread::spawn(move || proxy::converse(StreamOwned::new(session, socket), &answer));
            }
        });
        Cloud { folder, url, seen, _server: server }
    }

    /// Runs `script` in a region whose endpoint is the stand-in.
    fn run(&self, flags: &[&str], script: &str) -> Result<String, String> {
        let place = ["--region", "us-ashburn-1", "--endpoint", &self.url, "--ca-file", "cert.pem"];
        self.folder.run(&[&place, flags, &["-c", script]].concat())
    }

    fn signers(&self) -> Vec<String> {
        let mut signers = std::mem::take(&mut *self.seen.lock().unwrap());
        signers.dedup();
        signers
    }
}

#[test]
fn each_kind_of_profile_signs() {
    let cloud = Cloud::start();
    let script = "CREATE TABLE t (k INTEGER, PRIMARY KEY(k)); INSERT INTO t VALUES (7)";
    assert_says(
        &cloud.run(&["--limits", "50,50,1"], script).unwrap(),
        "4 read units, 1 write unit",
    );
    assert_eq!(cloud.signers(), ["T/U/aa:bb in T"]);
    for (flags, signer) in [
        (&["--profile", "locked", "--compartment", "C"][..], "T/V/aa:bb in C"),
        (&["--profile", "session"], "ST$to.ken in T"),
    ] {
        assert_says(&cloud.run(flags, "SELECT * FROM t").unwrap(), r#"{"k":7}"#);
        assert_eq!(cloud.signers(), [signer]);
    }

    let flags = ["--profile", "session", "--ca-file", "cert.pem"];
    let copied = cloud.folder.run(&[&["copy", &cloud.url, "back.redb"], &flags[..]].concat());
    assert_says(&copied.unwrap(), "1 copied");
    let connect = format!("connect -region us-ashburn-1 -endpoint {} -ca-file cert.pem", cloud.url);
    assert_says(&cloud.folder.sql(":memory:", &(connect + "\nSELECT k FROM t")).unwrap(), "7");
}

#[test]
fn no_message_shows_a_secret() {
    let cloud = Cloud::start();
    cloud.folder.write(".oci/token", "expired.token");
    let refusal = cloud.run(&["--profile", "session"], "SHOW TABLES").unwrap_err();
    assert_says(&refusal, r#"keyId="(hidden)",signature="(hidden)""#);
    assert_says(&refusal, "a session token expires");

    let refusal = cloud.run(&["--profile", "forgetful"], "SHOW TABLES").unwrap_err();
    assert_says(&refusal, "cannot be decrypted");
    assert!(!refusal.contains("horse"));
    assert_says(&cloud.run(&["--profile", "lockd"], "").unwrap_err(), "did you mean locked?");
}

#[test]
fn a_signature_goes_only_over_https() {
    let cloud = Cloud::start();
    let plain = proxy::start(|_| panic!("a request was sent"));
    for flags in [["--region", "us-ashburn-1"], ["--profile", "session"]] {
        let refusal = cloud.folder.run(&[&["--endpoint", &plain], &flags[..]].concat());
        assert_says(&refusal.unwrap_err(), "is not encrypted, so it gets no signature");
    }
}
