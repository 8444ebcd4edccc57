DROP TABLE redis_marks;
