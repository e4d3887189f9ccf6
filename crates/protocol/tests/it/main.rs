mod did_document;
mod encryption;
mod kel;
mod key_file;
mod mandates;
mod manifest;
mod message;
mod web_did;
