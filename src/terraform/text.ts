/** Keeps Terraform from reading `${` and `%{` in users' text as its own. cdktf's tokens are left as they are. */
export function asText(text: string): string {
  return text.replace(/([$%])\{(?!TfToken\[)/g, '$1$1{');
}
