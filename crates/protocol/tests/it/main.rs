mod did_document;
mod encryption;
mod kel;
mod key_file;
mod web_did;
