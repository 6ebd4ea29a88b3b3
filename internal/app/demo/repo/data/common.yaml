web::greeting: Hello
