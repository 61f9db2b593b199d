#![cfg_attr(fuzzing, no_main)]

samovar_fuzz::target!(|input| samovar_operators::fuzzing::check_expression(&String::from_utf8_lossy(input)));
