#![cfg_attr(fuzzing, no_main)]

samovar_fuzz::target!(samovar_shared::fuzzing::check_document);
