create table seen as select * from public.encrypted;
