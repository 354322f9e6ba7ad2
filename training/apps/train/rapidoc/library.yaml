openapi: 3.0.3
info: { title: Library API, version: "2.4" }
servers: [{ url: "https://library.example/api" }]
components:
  securitySchemes:
    staffKey: { type: apiKey, in: header, name: X-Staff-Key }
paths:
  /books:
    get:
      tags: [Books]
      summary: Search the catalogue
      parameters:
        - { name: author, in: query, schema: { type: string } }
        - { name: year, in: query, schema: { type: integer } }
        - { name: limit, in: query, schema: { type: integer, default: 20 }, example: 20 }
      responses:
        "200":
          description: Matching books
          content:
            application/json:
              schema: { type: object, properties: { isbn: { type: string }, title: { type: string } } }
        "400": { description: Bad query }
        "429": { description: Too many requests }
    post: { tags: [Books], summary: Add a book, responses: &ok { "200": { description: Done } } }
  /books/{isbn}:
    get: { tags: [Books], summary: Get one book, responses: *ok }
    put: { tags: [Books], summary: Replace a book, responses: *ok }
    delete: { tags: [Books], summary: Withdraw a book, responses: *ok }
  /loans:
    get: { tags: [Loans], summary: List loans, responses: *ok }
    post: { tags: [Loans], summary: Borrow a copy, responses: *ok }
  /loans/{id}:
    patch: { tags: [Loans], summary: Renew a loan, responses: *ok }
    delete: { tags: [Loans], summary: Return a copy, responses: *ok }
  /members:
    get: { tags: [Members], summary: List members, responses: *ok }
    post: { tags: [Members], summary: Register a member, responses: *ok }
