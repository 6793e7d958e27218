insert into steps values (2);
insert into steps values (1);
